"""What the end-to-end tests share: builders of captures, scenarios, mocks and readers."""

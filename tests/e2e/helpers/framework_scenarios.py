"""Generated folders of the frameworks. Each name starts with "pt-" or "ms-".

tools/framework_check.py runs each through its framework's analyser and ours, and records what the
analyser confirmed in framework_record.json. Run it with --record after adding or changing one.
"""

from pathlib import Path

from helpers.mindspore_scenarios import MINDSPORE
from helpers.torch_scenarios import TORCH

RECORD_PATH = Path(__file__).with_name("framework_record.json")
SCENARIOS = {f"pt-{name}": scenario for name, scenario in TORCH.items()}
SCENARIOS |= {f"ms-{name}": scenario for name, scenario in MINDSPORE.items()}

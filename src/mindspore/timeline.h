// trace_view: the capture's layers in one dialect, joined with the framework's.
#pragma once

#include <span>
#include <vector>

#include "mindspore/links.h"
#include "mindspore/ranges.h"
#include "mindspore/scopes.h"
#include "mindspore/settings.h"
#include "model/layer.h"

namespace npuprof::mindspore {

class Timeline {
 public:
  // It refers to `host`.
  Timeline(const HostActivity& host, std::vector<Layer> capture_layers, const Settings& settings,
           Health& health);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  std::span<const Layer> capture_layers() const { return capture_layers_; }
  const Links& kernel_links() const { return kernel_links_; }
  // They refer to this timeline.
  std::vector<Layer> layers() const;

 private:
  const Layer* find_layer(std::string_view name) const;
  Column<ScopedEvent> scoped_events() const;
  Layer framework_layer() const;

  const HostActivity& host_;
  std::vector<Layer> capture_layers_;
  Links kernel_links_, mark_links_;
  Column<HandOver> hand_overs_;
  Column<Scope> scopes_;
};

}  // namespace npuprof::mindspore

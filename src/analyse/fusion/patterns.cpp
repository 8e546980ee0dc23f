#include "analyse/fusion/patterns.h"

#include "base/say.h"

namespace npuprof::inline analyse {
namespace {

using enum KernelClass;
constexpr uint8_t kOutermost = PatternPart::kOutermost, kStays = PatternPart::kStays;

Pattern with_form(Pattern pattern, KernelClass anchor, std::vector<PatternPart> before,
                  std::vector<PatternPart> after) {
  pattern.anchor = anchor;
  pattern.before = std::move(before);
  pattern.after = std::move(after);
  return pattern;
}

std::vector<Pattern> list_patterns() {
  const Pattern layer_norm{
      .key = "layer_norm",
      .what = to_say("LayerNorm"),
      .remedy = Remedy::kFuse,
      .action = to_say("Fuse LayerNorm"),
      .with_torch = to_say("Call torch.nn.functional.layer_norm, or torch_npu.npu_add_layer_norm "
                           "with the addition before it."),
      .with_mindspore = to_say("Call mindspore.ops.layer_norm."),
      .leading = {kCast},
      .most_leading = 1};
  const Pattern rms_norm{
      .key = "rms_norm",
      .what = to_say("RMSNorm"),
      .remedy = Remedy::kFuse,
      .action = to_say("Fuse RMSNorm"),
      .with_torch = to_say("Call torch_npu.npu_rms_norm(x, weight, epsilon)[0]."),
      .with_mindspore = to_say("Call mindspore.ops.rms_norm."),
      .leading = {kCast},
      .most_leading = 1};
  const Pattern rotary{
      .key = "rotary",
      .what = to_say("Rotary embedding"),
      .remedy = Remedy::kFuse,
      .action = to_say("Fuse the rotary embedding"),
      .with_torch =
          to_say("Call torch_npu.npu_rotary_mul(x, cos, sin) for the queries and for the keys."),
      .with_mindspore = to_say("Call mindspore.ops.rotary_position_embedding."),
      .leading = {kLayout, kCast},
      .most_leading = 2};
  const Pattern repeat_kv{
      .key = "repeat_kv",
      .what = to_say("Repeating the KV heads"),
      .remedy = Remedy::kRemove,
      .action = to_say("Stop repeating the KV heads"),
      .with_torch = to_say("Pass the keys and values as they are; torch_npu.npu_fusion_attention "
                           "takes fewer KV heads than query heads."),
      .with_mindspore =
          to_say("Pass the keys and values as they are; mindspore.ops.flash_attention_score takes "
                 "fewer KV heads than query heads."),
      .fillers = {kCast, kLayout, kFill, kTriangle, kSelect, kMul, kConcat}};
  const char* const build_once =
      to_say("Build it once, before the layers, and pass it to each of them.");
  const Pattern mask{
      .key = "attention_mask",
      .what = to_say("Building the attention mask"),
      .remedy = Remedy::kHoist,
      .action = to_say("Build the attention mask once"),
      .with_torch = to_say("Build it once before the layers, or give "
                           "torch_npu.npu_fusion_attention one fixed mask with sparse_mode=2."),
      .with_mindspore = build_once};
  const Pattern rotary_table{.key = "rotary_table",
                             .what = to_say("Computing the rotary sines and cosines"),
                             .remedy = Remedy::kHoist,
                             .action = to_say("Compute the sines and cosines once"),
                             .with_torch = build_once,
                             .with_mindspore = build_once};
  const Pattern attention{.key = "attention",
                          .what = to_say("Attention"),
                          .remedy = Remedy::kFuse,
                          .action = to_say("Fuse attention"),
                          .with_torch = to_say("Call torch_npu.npu_fusion_attention, or "
                                               "torch.nn.functional.scaled_dot_product_attention."),
                          .with_mindspore = to_say("Call mindspore.ops.flash_attention_score."),
                          .fillers = {kCast, kLayout, kMul, kDiv, kAdd, kSelect, kFill, kBroadcast,
                                      kDropout, kTriangle}};
  const Pattern gelu{.key = "gelu",
                     .what = to_say("GELU"),
                     .remedy = Remedy::kFuse,
                     .action = to_say("Fuse GELU"),
                     .with_torch = to_say("Call torch_npu.npu_gelu(x, approximate='tanh')."),
                     .with_mindspore = to_say("Call mindspore.ops.gelu.")};
  const Pattern swiglu{.key = "swiglu",
                       .what = to_say("SwiGLU"),
                       .remedy = Remedy::kFuse,
                       .action = to_say("Fuse SwiGLU"),
                       .with_torch = to_say("Join the gate and up projections into one, and call "
                                            "torch_npu.npu_swiglu on its result."),
                       .with_mindspore = to_say("Join the gate and up projections into one, and "
                                                "call mindspore.ops.swiglu on its result.")};
  const Pattern geglu{
      .key = "geglu",
      .what = to_say("GeGLU"),
      .remedy = Remedy::kFuse,
      .action = to_say("Fuse GeGLU"),
      .with_torch = to_say(
          "Join the gate and up projections into one, and call torch_npu.npu_geglu on its result."),
      .with_mindspore = repeated_run_pattern().with_mindspore};
  const Pattern cross_entropy{.key = "cross_entropy",
                              .what = to_say("Cross entropy"),
                              .remedy = Remedy::kFuse,
                              .action = to_say("Fuse the cross entropy"),
                              .with_torch = to_say("Call torch_npu.npu_cross_entropy_loss."),
                              .with_mindspore = to_say("Call mindspore.ops.cross_entropy."),
                              .fillers = {kCast, kLayout, kFill, kSelect},
                              .leading = {kCast},
                              .most_leading = 1};

  const PatternPart projection{{kMatMul, kBatchMatMul}, 1, 1, kOutermost | kStays};
  const PatternPart up_projection{{kMatMul, kBatchMatMul}, 0, 1, kStays};
  const PatternPart scaling{{kMul, kDiv}, 1, 2};
  return {
      with_form(optimizer_pattern(), kAddcdiv,
                {{{kSqrt}, 1, 1}, {{kAdd, kMul, kDiv, kMoment, kPow}, 3, 10}}, {}),
      with_form(layer_norm, kSqrt,
                {{{kAdd}, 0, 1}, {{kSub}, 1, 2}, {{kPow, kMul}, 1, 1}, {{kMean}, 2, 2}},
                {{{kSub}, 0, 1}, scaling, {{kAdd}, 0, 1, kOutermost}}),
      with_form(rms_norm, kSqrt,
                {{{kAdd}, 0, 1}, {{kMul, kDiv}, 0, 1}, {{kMean}, 1, 1}, {{kPow}, 1, 1, kOutermost}},
                {scaling}),
      with_form(rms_norm, kSqrt, {{{kAdd}, 0, 1}, {{kMean}, 1, 1}, {{kMul}, 1, 1, kOutermost}},
                {scaling}),
      // x cos + rotate_half(x) sin, and the form that multiplies each half by itself.
      with_form(rotary, kNeg, {{{kMul}, 0, 1, kOutermost}},
                {{{kConcat}, 1, 1}, {{kMul}, 1, 2}, {{kAdd}, 1, 1, kOutermost}}),
      with_form(rotary, kConcat, {{{kMul}, 4, 4}, {{kSub}, 1, 1}, {{kAdd}, 1, 1}}, {}),
      with_form(repeat_kv, kBroadcast, {},
                {{{kBroadcast}, 1, 1}, {{kAttention, kBatchMatMul}, 1, 1, kOutermost | kStays}}),
      with_form(mask, kTriangle, {{{kFill}, 0, 1, kOutermost}}, {}),
      with_form(rotary_table, kCos, {}, {{{kSin}, 1, 1}, {{kMul}, 0, 2}}),
      with_form(attention, kSoftmax, {{{kBatchMatMul}, 1, 1, kOutermost}},
                {{{kBatchMatMul}, 1, 1, kOutermost}}),
      with_form(gelu, kTanh, {{{kPow, kMul, kDiv}, 1, 5}, {{kAdd}, 0, 1}},
                {{{kAdd}, 1, 1}, {{kMul}, 1, 2}}),
      with_form(swiglu, kSilu, {projection}, {up_projection, {{kMul}, 1, 1, kOutermost}}),
      with_form(swiglu, kSigmoid, {projection}, {up_projection, {{kMul}, 2, 2}}),
      with_form(geglu, kGelu, {projection}, {up_projection, {{kMul}, 1, 1, kOutermost}}),
      with_form(cross_entropy, kLogSoftmax, {}, {{{kLikelihood}, 1, 1, kOutermost}}),
  };
}

}  // namespace

std::span<const Pattern> fusion_patterns() {
  static const std::vector<Pattern> patterns = list_patterns();
  return patterns;
}

const Pattern& optimizer_pattern() {
  static const Pattern pattern{
      "optimizer",
      to_say("The optimizer"),
      Remedy::kHalve,
      to_say("Use a fused optimizer"),
      to_say("Use its fused form from torch_npu.optim, such as NpuFusedAdamW or NpuFusedSGD."),
      to_say("Use mindspore.mint.optim.AdamW, which has one kernel for each parameter.")};
  return pattern;
}

const Pattern& undone_cast_pattern() {
  const char* const advice = to_say("Let both neighbours work in the same data type and format.");
  static const Pattern pattern{"undone_cast",   to_say("Converting data and converting it back"),
                               Remedy::kRemove, to_say("Drop conversions that undo each other"),
                               advice,          advice};
  return pattern;
}

const Pattern& repeated_run_pattern() {
  static const Pattern pattern{
      "repeated_run",
      "",
      Remedy::kFuse,
      to_say("Fuse a repeated run of small kernels"),
      to_say("Compile that code with torch.compile, or write it as one Triton or Ascend C kernel."),
      to_say("Compile that code with mindspore.jit, or write it as one Ascend C kernel.")};
  return pattern;
}

}  // namespace npuprof::inline analyse

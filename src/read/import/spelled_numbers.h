// Numbers as spreadsheets save them: with a decimal comma, or with their digits in groups.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace npuprof::inline read {

enum class DecimalMark : uint8_t { kUnknown, kPoint, kComma };

// Returns the only mark with which the text is a number, or kUnknown if both or neither fit.
DecimalMark mark_shown_by(std::string_view text);

// Respells a number with a point and without groups; text that is not a number comes back as it is.
// The usual mark decides "1,234". Without one, that throws an InputError. The result may refer to
// `room`.
std::string_view plain_number(std::string_view text, DecimalMark usual, std::string& room);

}  // namespace npuprof::inline read

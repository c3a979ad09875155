#ifndef INLET_IR_TEXT_LITERAL_PARSER_H_
#define INLET_IR_TEXT_LITERAL_PARSER_H_

#include <memory>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "ir/attribute.h"
#include "ir/text/scanner.h"
#include "ir/type.h"
#include "support/mapped_file.h"

namespace inlet::text {

// Reads types, tensors and attributes. Errors go to the scanner, and the result is then arbitrary.
class LiteralParser {
 public:
  LiteralParser(Scanner& in, SymbolTable& symbols, std::shared_ptr<const MappedFile> side_file)
      : in_(in), symbols_(symbols), side_file_(std::move(side_file)) {}

  Type ParseType();
  Tensor ParseTensor();
  Attribute ParseAttribute();

 private:
  Dim ParseSum(int depth);
  Dim ParseProduct(int depth);
  Dim ParseFactor(int depth);
  Dim ParseCall(std::string_view function, size_t start, int depth);

  DType ParseDTypeName();
  int64_t ParseInteger();
  PartialShape ParseShape();
  absl::StatusOr<Tensor> ParseOffset(DType dtype, const Shape& shape);
  absl::StatusOr<Tensor> ParseElements(DType dtype, const Shape& shape);
  Attribute ParseSingle();
  Attribute ParseList(std::optional<Attribute::Kind> kind);

  Scanner& in_;
  SymbolTable& symbols_;
  std::shared_ptr<const MappedFile> side_file_;
  // Apart from the table's names, so that a written symbol is never one that inference made up.
  absl::flat_hash_map<std::string_view, Dim> written_symbols_;
};

}  // namespace inlet::text

#endif  // INLET_IR_TEXT_LITERAL_PARSER_H_

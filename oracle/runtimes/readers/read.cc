// Reads each job with the C++ runtime. oracle/runtimes/programs.py describes the input and the output.
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/field_mask_util.h"

using namespace google::protobuf;

bool Parse(const std::string& mode, const std::string& data, Message& message) {
  if (mode == "json" || mode == "strict-json") {
    json::ParseOptions options;
    options.ignore_unknown_fields = mode == "json";
    return json::JsonStringToMessage(data, &message, options).ok();
  }
  if (mode == "text") return TextFormat::ParseFromString(data, &message);
  if (mode == "any") {
    std::string printed;  // Printing an Any makes the runtime look up its type.
    return message.ParseFromString(data) && json::MessageToJsonString(message, &printed).ok();
  }
  if (mode == "mask") {
    FieldMask mask;
    return mask.ParseFromString(data) &&
           util::FieldMaskUtil::GetFieldDescriptors(message.GetDescriptor(), mask.paths(0), nullptr);
  }
  return message.ParseFromString(data);
}

// Sets the field in `to` to the value that its getter returns in `from`.
void CopyValue(const Message& from, const FieldDescriptor* field, Message* to) {
  const Reflection* reflection = from.GetReflection();
  switch (field->cpp_type()) {
#define COPY(TYPE, Name) \
  case FieldDescriptor::CPPTYPE_##TYPE: return reflection->Set##Name(to, field, reflection->Get##Name(from, field));
    COPY(INT32, Int32) COPY(INT64, Int64) COPY(UINT32, UInt32) COPY(UINT64, UInt64) COPY(FLOAT, Float)
    COPY(DOUBLE, Double) COPY(BOOL, Bool) COPY(ENUM, EnumValue) COPY(STRING, String)
    default: std::abort();
  }
}

std::string Encoded(const Message& message) { return absl::BytesToHexString(message.SerializePartialAsString()); }

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<std::string> job = absl::StrSplit(line, '\t');
    std::ifstream stored(job[0], std::ios::binary);
    FileDescriptorSet set;
    DescriptorPool pool;
    std::string data;
    if (!set.ParseFromIstream(&stored) || !absl::HexStringToBytes(job[3], &data)) return 1;
    for (const auto& file : set.file()) {
      if (!pool.BuildFile(file)) return 1;
    }
    DynamicMessageFactory factory(&pool);
    const Descriptor* type = pool.FindMessageTypeByName(job[1]);
    std::unique_ptr<Message> message(factory.GetPrototype(type)->New()), defaults(message->New());
    if (!Parse(job[2], data, *message)) {
      std::cout << "rejected\n";
      continue;
    }
    message->DiscardUnknownFields();
    const FieldDescriptor* field = type->FindFieldByName(job[4]);
    if (field && !message->GetReflection()->HasField(*message, field)) CopyValue(*message, field, defaults.get());
    std::cout << Encoded(*message) << '\t' << Encoded(*defaults) << '\n';
  }
}

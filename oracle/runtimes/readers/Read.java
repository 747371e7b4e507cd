// Reads each job with Java's runtime. oracle/runtimes/programs.py describes the input and the output.
import com.google.protobuf.*;
import com.google.protobuf.Descriptors.*;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.protobuf.util.JsonFormat;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

class Read {
  final Map<String, Descriptor> types = new HashMap<>();
  final ExtensionRegistry extensions = ExtensionRegistry.newInstance();

  Read(String path) throws Exception {
    var files = new HashMap<String, FileDescriptor>();
    for (var stored : DescriptorProtos.FileDescriptorSet.parseFrom(Files.readAllBytes(Path.of(path))).getFileList()) {
      var imports = stored.getDependencyList().stream().map(files::get).toArray(FileDescriptor[]::new);
      var file = FileDescriptor.buildFrom(stored, imports);
      files.put(file.getName(), file);
      register(file.getMessageTypes(), file.getExtensions());
    }
  }

  void register(List<Descriptor> messages, List<FieldDescriptor> declared) {
    for (var extension : declared) {
      if (extension.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
        extensions.add(extension, DynamicMessage.getDefaultInstance(extension.getMessageType()));
      } else {
        extensions.add(extension);
      }
    }
    for (var message : messages) {
      types.put(message.getFullName(), message);
      register(message.getNestedTypes(), message.getExtensions());
    }
  }

  Message parse(String mode, byte[] data, Descriptor type) throws IOException {
    var builder = DynamicMessage.newBuilder(type);
    var text = new String(data, StandardCharsets.UTF_8);
    switch (mode) {
      case "json" -> JsonFormat.parser().ignoringUnknownFields().merge(text, builder);
      case "strict-json" -> JsonFormat.parser().merge(text, builder);
      case "text" -> TextFormat.merge(text, extensions, builder);
      case "any" -> { // Printing an Any makes the runtime look up its type.
        var registry = JsonFormat.TypeRegistry.newBuilder().add(types.values()).build();
        JsonFormat.printer().usingTypeRegistry(registry).print(Any.parseFrom(data));
      }
      case "mask" -> {
        if (!FieldMaskUtil.isValid(type, FieldMask.parseFrom(data))) throw new IOException("invalid mask");
      }
      default -> {
        return DiscardUnknownFieldsParser.wrap(builder.buildPartial().getParserForType()).parseFrom(data, extensions);
      }
    }
    return builder.build();
  }

  public static void main(String[] arguments) throws Exception {
    var hex = HexFormat.of();
    for (var line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
      var job = line.split("\t", -1);
      var schema = new Read(job[0]);
      var type = schema.types.get(job[1]);
      Message message;
      try {
        message = schema.parse(job[2], hex.parseHex(job[3]), type);
      } catch (IOException | UninitializedMessageException refusal) {
        System.out.println("rejected");
        continue;
      }
      var defaults = DynamicMessage.newBuilder(type);
      var field = type.findFieldByName(job[4]);
      if (field != null && !message.hasField(field)) defaults.setField(field, message.getField(field));
      System.out.println(hex.formatHex(message.toByteArray()) + "\t" + hex.formatHex(defaults.buildPartial().toByteArray()));
    }
  }
}

// Reads each job with Go's runtime. oracle/runtimes/programs.py describes the input and the output.
package main

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type scope interface {
	Messages() protoreflect.MessageDescriptors
	Extensions() protoreflect.ExtensionDescriptors
}

func register(types *protoregistry.Types, within scope) {
	for i := 0; i < within.Extensions().Len(); i++ {
		check(types.RegisterExtension(dynamicpb.NewExtensionType(within.Extensions().Get(i))))
	}
	for i := 0; i < within.Messages().Len(); i++ {
		check(types.RegisterMessage(dynamicpb.NewMessageType(within.Messages().Get(i))))
		register(types, within.Messages().Get(i))
	}
}

func load(path string) *protoregistry.Types {
	set, types := &descriptorpb.FileDescriptorSet{}, &protoregistry.Types{}
	check(proto.Unmarshal(must(os.ReadFile(path)), set))
	must(protodesc.NewFiles(set)).RangeFiles(func(file protoreflect.FileDescriptor) bool {
		register(types, file)
		return true
	})
	return types
}

func parse(mode string, data []byte, message proto.Message, types *protoregistry.Types) error {
	binary := proto.UnmarshalOptions{Resolver: types, DiscardUnknown: true}
	switch mode {
	case "json", "strict-json":
		return protojson.UnmarshalOptions{Resolver: types, DiscardUnknown: mode == "json"}.Unmarshal(data, message)
	case "text":
		return prototext.UnmarshalOptions{Resolver: types}.Unmarshal(data, message)
	case "any":
		packed := &anypb.Any{}
		check(proto.Unmarshal(data, packed))
		_, err := anypb.UnmarshalNew(packed, binary)
		return err
	case "mask":
		mask := &fieldmaskpb.FieldMask{}
		check(proto.Unmarshal(data, mask))
		if !mask.IsValid(message) {
			return errors.New("invalid mask")
		}
		return nil
	}
	return binary.Unmarshal(data, message)
}

func encoded(message protoreflect.Message) string {
	return hex.EncodeToString(must(proto.MarshalOptions{AllowPartial: true}.Marshal(message.Interface())))
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		job := strings.Split(lines.Text(), "\t")
		types := load(job[0])
		kind := must(types.FindMessageByName(protoreflect.FullName(job[1])))
		message, defaults := kind.New(), kind.New()
		if parse(job[2], must(hex.DecodeString(job[3])), message.Interface(), types) != nil {
			fmt.Println("rejected")
			continue
		}
		if field := kind.Descriptor().Fields().ByName(protoreflect.Name(job[4])); field != nil && !message.Has(field) {
			defaults.Set(field, message.Get(field))
		}
		fmt.Printf("%s\t%s\n", encoded(message), encoded(defaults))
	}
}

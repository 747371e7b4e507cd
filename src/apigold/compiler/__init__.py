"""From .proto files to descriptors with protoc, and from descriptors to goldens."""

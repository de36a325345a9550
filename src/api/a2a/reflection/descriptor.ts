import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { protoCamelCase } from "@bufbuild/protobuf/reflect";
import {
  type DescriptorProtoSchema,
  type FieldDescriptorProtoSchema,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from "@bufbuild/protobuf/wkt";

type MessageInit = MessageInitShape<typeof DescriptorProtoSchema>;
type FieldInit = MessageInitShape<typeof FieldDescriptorProtoSchema>;

export interface ProtoFile {
  name: string;
  package: string;
  dependency?: string[];
  /** Each one's values, from 0. */
  enums?: Record<string, string[]>;
  /**
   * Each one's fields, as `name:type`, numbered from 1 or from the last `=N`. The type is string unless given; `type[]`
   * is repeated, `type{}` a map from strings, and `type?` optional. `group.name` is one of a oneof.
   */
  messages: Record<string, string>;
  service: {
    name: string;
    method: { name: string; input: string; output: string; clientStreaming?: boolean; serverStreaming?: boolean }[];
  };
}

const SCALARS: Record<string, Type> = { string: Type.STRING, bytes: Type.BYTES, bool: Type.BOOL, int32: Type.INT32 };
const FIELD = /^(?:(\w+)\.)?(\w+)(?::(\w+))?(\[\]|\{\}|\?)?(?:=(\d+))?$/;

/** The descriptor that protoc would make. A type that the file does not have is one of google.protobuf. */
export function describeFile({ enums = {}, messages, service, ...file }: ProtoFile): FileDescriptorProto {
  const fullName = (type: string): string =>
    `.${type in messages || type in enums ? file.package : "google.protobuf"}.${type}`;
  const fieldOf = (name: string, number: number, type: string): FieldInit => ({
    name,
    number,
    jsonName: protoCamelCase(name),
    label: Label.OPTIONAL,
    ...(SCALARS[type]
      ? { type: SCALARS[type] }
      : { type: type in enums ? Type.ENUM : Type.MESSAGE, typeName: fullName(type) }),
  });

  function messageOf([message, fields]: [string, string]): MessageInit {
    const oneofs: string[] = [];
    const nestedType: MessageInit[] = [];
    let number = 0;
    const field = fields.split(/\s+/).map((text) => {
      const [, group, name = "", type = "string", suffix, given] = FIELD.exec(text) as RegExpExecArray;
      number = given ? Number(given) : number + 1;
      const made = fieldOf(name, number, type);
      const oneof = suffix === "?" ? `_${name}` : group;
      if (oneof && !oneofs.includes(oneof)) oneofs.push(oneof);
      if (oneof) return { ...made, oneofIndex: oneofs.indexOf(oneof), ...(!group && { proto3Optional: true }) };
      if (suffix !== "{}") return suffix ? { ...made, label: Label.REPEATED } : made;
      const entry = `${protoCamelCase(`_${name}`)}Entry`;
      nestedType.push({
        name: entry,
        field: [fieldOf("key", 1, "string"), fieldOf("value", 2, type)],
        options: { mapEntry: true },
      });
      return { ...made, label: Label.REPEATED, type: Type.MESSAGE, typeName: `${fullName(message)}.${entry}` };
    });
    return { name: message, field, nestedType, oneofDecl: oneofs.map((name) => ({ name })) };
  }

  const method = service.method.map(({ input, output, ...rest }) => ({
    ...rest,
    inputType: fullName(input),
    outputType: fullName(output),
  }));
  return create(FileDescriptorProtoSchema, {
    ...file,
    syntax: "proto3",
    enumType: Object.entries(enums).map(([name, values]) => ({
      name,
      value: values.map((name, number) => ({ name, number })),
    })),
    messageType: Object.entries(messages).map(messageOf),
    service: [{ name: service.name, method }],
  });
}

package wire

import (
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeConfig returns the message for a plugin.Config.
func EncodeConfig(v plugin.Config) *pb.Config {
	return &pb.Config{
		Values: eachValue(v.Values, encodeValue),
		Blocks: eachValue(v.Blocks, func(blocks []plugin.Config) *pb.Configs {
			return &pb.Configs{Configs: Each(blocks, EncodeConfig)}
		}),
		Dir: []byte(v.Dir),
	}
}

// DecodeConfig is the inverse of EncodeConfig.
func DecodeConfig(m *pb.Config) plugin.Config {
	return plugin.Config{
		Values: eachValue(m.GetValues(), decodeValue),
		Blocks: eachValue(m.GetBlocks(), func(blocks *pb.Configs) []plugin.Config {
			return Each(blocks.GetConfigs(), DecodeConfig)
		}),
		Dir: string(m.GetDir()),
	}
}

func eachValue[From, To any](values map[string]From, convert func(From) To) map[string]To {
	if len(values) == 0 {
		return nil
	}
	converted := make(map[string]To, len(values))
	for name, value := range values {
		converted[name] = convert(value)
	}
	return converted
}

func encodeValue(value plugin.Value) *pb.Value {
	var m pb.Value
	switch v := value.(type) {
	case plugin.String:
		m.Value = &pb.Value_Text{Text: []byte(v)}
	case plugin.Int:
		m.Value = &pb.Value_Number{Number: int64(v)}
	case plugin.Bool:
		m.Value = &pb.Value_Flag{Flag: bool(v)}
	case plugin.Strings:
		m.Value = &pb.Value_Strings{Strings: &pb.Strings{Values: encodeTexts(v)}}
	case plugin.StringMap:
		m.Value = &pb.Value_StringMap{StringMap: encodeStringMap(v)}
	case plugin.StringLists:
		m.Value = &pb.Value_StringLists{StringLists: encodeStringLists(v)}
	case plugin.Query:
		m.Value = &pb.Value_Query{Query: EncodeQuery(sqltext.Query(v))}
	}
	return &m
}

func decodeValue(m *pb.Value) plugin.Value {
	switch v := m.GetValue().(type) {
	case *pb.Value_Text:
		return plugin.String(v.Text)
	case *pb.Value_Number:
		return plugin.Int(v.Number)
	case *pb.Value_Flag:
		return plugin.Bool(v.Flag)
	case *pb.Value_Strings:
		return plugin.Strings(decodeTexts(v.Strings.GetValues()))
	case *pb.Value_StringMap:
		return decodeStringMap(v.StringMap)
	case *pb.Value_StringLists:
		return decodeStringLists(v.StringLists)
	case *pb.Value_Query:
		return plugin.Query(DecodeQuery(v.Query))
	default:
		return nil
	}
}

func encodeStringMap(v plugin.StringMap) *pb.StringMap {
	var m pb.StringMap
	for key, value := range v {
		m.Entries = append(m.Entries, &pb.StringMap_Entry{Key: []byte(key), Value: []byte(value)})
	}
	return &m
}

func decodeStringMap(m *pb.StringMap) plugin.StringMap {
	v := make(plugin.StringMap)
	for _, entry := range m.GetEntries() {
		v[string(entry.GetKey())] = string(entry.GetValue())
	}
	return v
}

func encodeStringLists(v plugin.StringLists) *pb.StringLists {
	var m pb.StringLists
	for key, values := range v {
		m.Entries = append(m.Entries, &pb.StringLists_Entry{Key: []byte(key), Values: encodeTexts(values)})
	}
	return &m
}

func decodeStringLists(m *pb.StringLists) plugin.StringLists {
	v := make(plugin.StringLists)
	for _, entry := range m.GetEntries() {
		v[string(entry.GetKey())] = decodeTexts(entry.GetValues())
	}
	return v
}

package yaml

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mapsql/internal/lazyregexp"
	"mapsql/internal/lists"
)

// Document is the YAML tree of a mapping, of a workflow, or of a session's overrides.
type Document struct{ root *yaml.Node }

// spacedSections have empty lines between their items.
var spacedSections = []string{"sources:", "steps:", "targets:", "tasks:"}

// Render returns the document as YAML, with an empty line before each section and between the items of spacedSections.
func (d Document) Render() []byte {
	var out bytes.Buffer
	encoded, _ := yaml.Dump(d.root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1)) // the tree has no aliases
	section, previous := "", ""
	for line := range strings.Lines(string(encoded)) {
		text := strings.TrimSuffix(line, "\n")
		switch indent := len(text) - len(strings.TrimLeft(text, " ")); {
		case indent == 0 && text != "":
			if strings.HasSuffix(text, ":") || strings.HasSuffix(section, ":") {
				out.WriteByte('\n')
			}
			section = text
		case indent == 2 && previous != section && slices.Contains(spacedSections, section):
			out.WriteByte('\n')
		}
		out.WriteString(line)
		previous = text
	}
	return out.Bytes()
}

// mapNode is a YAML map.
type mapNode struct{ *yaml.Node }

func newMapNode() mapNode { return mapNode{&yaml.Node{Kind: yaml.MappingNode}} }

// set appends an entry, unless node is nil.
func (m mapNode) set(key string, node *yaml.Node) {
	if node != nil {
		m.Content = append(m.Content, newScalarNode(key), node)
	}
}

// get returns the value of key, or nil.
func (m mapNode) get(key string) *yaml.Node {
	for name, item := range iteratePairs(m.Node) {
		if name.Value == key {
			return item
		}
	}
	return nil
}

func (m mapNode) hasOnlyKey(key string) bool { return len(m.Content) == 2 && m.Content[0].Value == key }

// shorten returns an omitted value for an empty map, the value of shortKey if that is the only key, and else the map,
// on one line if it fits.
func (m mapNode) shorten(shortKey string) *yaml.Node {
	switch {
	case len(m.Content) == 0:
		return newOmittedNode()
	case m.hasOnlyKey(shortKey):
		return m.Content[1]
	}
	return formatInline(m.Node)
}

// collapseToNames returns the list of keys if no entry has a value, and else the map.
func (m mapNode) collapseToNames() *yaml.Node {
	var names []string
	for name, item := range iteratePairs(m.Node) {
		if !isOmitted(item) {
			return m.Node
		}
		names = append(names, name.Value)
	}
	return newNameList(names)
}

func newOmittedNode() *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode} }

var (
	unquotedSyntax = lazyregexp.New(`^([\pL\pN_$(/\\.+]|[:-][\pL\pN$(])[\pL\pN\pM\pP\pS ]*$`)
	yamlIndicator  = regexp.MustCompile(`: | #|[ :]$|^\.\.\.`)
)

// newScalarNode returns text in the simplest style that preserves it.
func newScalarNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	switch {
	case strings.Contains(text, "\n") && text == strings.TrimSpace(text):
		node.Style = yaml.LiteralStyle
	case !unquotedSyntax().MatchString(text) || yamlIndicator.MatchString(text) || strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF }):
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func newListNode(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// newNameList returns a list of names. A single non-empty name has no brackets.
func newNameList(names []string) *yaml.Node {
	if len(names) == 1 && names[0] != "" {
		return newScalarNode(names[0])
	}
	return formatInline(newListNode(lists.Map(names, newScalarNode)...))
}

// maxInlineWidth is the maximum length of a list or a map that is written on one line.
const maxInlineWidth = 90

// formatInline sets the flow style on a list or a map of short scalars, and returns node.
func formatInline(node *yaml.Node) *yaml.Node {
	width := 0
	for _, item := range node.Content {
		if width += len(item.Value) + 2; item.Kind != yaml.ScalarNode || isOmitted(item) || item.Style == yaml.LiteralStyle || width > maxInlineWidth {
			return node
		}
	}
	node.Style = yaml.FlowStyle
	for _, item := range node.Content {
		if strings.ContainsAny(item.Value, ",[]{}?:'#") || strings.Count(item.Value, "(") > strings.Count(item.Value, ")") {
			item.Style = yaml.DoubleQuotedStyle
		}
	}
	return node
}

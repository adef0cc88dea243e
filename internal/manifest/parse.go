package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"
)

// The limits of -f. A dump of 10,000 HPAs is half of the first, and a CRD's schema nests
// about 30 deep.
const (
	largestFileMiB = 64
	deepest        = 100
	// mostAliased is how many bytes aliases may add to one document.
	mostAliased = 8 << 20
)

var errTooDeep = fmt.Errorf("is nested more than %d levels deep", deepest)

// parsed is a document as JSON, which is "null" for one that has only comments.
type parsed struct {
	json []byte
	// flaw matters only if the document is used: charts repeat keys in their other kinds.
	flaw error
}

var directive = regexp.MustCompile(`^(\s*(#.*|%(YAML|TAG) .*))*\s*$`)

func (p *part) parse() (result parsed, err error) {
	text := p.String()
	if p.isJSON {
		result.json = []byte(text)
		return result, checkDepth(result.json)
	}
	if directive.MatchString(strings.ReplaceAll(text, "\r", "\n")) {
		return parsed{json: []byte("null")}, nil
	}
	// The tree is needed before the values only where an alias could multiply them.
	var tree *yaml.Node
	if strings.Contains(text, "*") && strings.Contains(text, "&") {
		if tree, err = p.tree(); err != nil {
			return result, err
		}
		if (sizes{}).of(tree) > 2*len(text)+mostAliased {
			return result, fmt.Errorf("has aliases that expand to more than %d MiB", mostAliased>>20)
		}
	}
	if result.json, err = kyaml.YAMLToJSONStrict([]byte(text)); err == nil {
		return result, checkDepth(result.json)
	}
	if tree, err = p.tree(); err != nil {
		return result, err
	}
	if result.json, err = kyaml.YAMLToJSON([]byte(text)); err != nil {
		return result, p.explain(err)
	}
	result.flaw = repeatedKey(tree)
	return result, checkDepth(result.json)
}

func (p *part) tree() (*yaml.Node, error) {
	var tree yaml.Node
	err := yaml.Unmarshal([]byte(p.String()), &tree)
	if err == nil {
		return &tree, nil
	}
	// With the lines before it, the parser's line numbers are those of the file.
	before := strings.Count(p.text[:p.from], "\n")
	if placed := yaml.Unmarshal([]byte(strings.Repeat("\n", before)+p.String()), &tree); placed != nil {
		err = placed
	}
	return nil, p.explain(err)
}

func (p *part) explain(err error) error {
	switch message := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "); {
	case strings.Contains(message, "exceeded max depth"):
		return errTooDeep
	case strings.Contains(p.String(), "{{"):
		return errors.New("is not YAML, and looks like a template; render it first, as in `helm template CHART | ... -f -`")
	default:
		return fmt.Errorf("is not YAML or JSON: %.200s", message)
	}
}

// sizes holds what each node comes to once its aliases are expanded.
type sizes map[*yaml.Node]int

func (known sizes) of(node *yaml.Node) int {
	const endless = 1 << 30
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if size, seen := known[node]; seen {
		return size
	}
	if node.Anchor != "" {
		// That is the answer for an anchor that contains itself.
		known[node] = endless
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+known.of(child), endless)
	}
	if node.Anchor != "" {
		known[node] = size
	}
	return size
}

func repeatedKey(node *yaml.Node) error {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<"; isKey && seen[child.Value] {
			return fmt.Errorf("duplicate field %q", child.Value)
		} else if isKey {
			seen[child.Value] = true
		}
		if err := repeatedKey(child); err != nil {
			return err
		}
	}
	return nil
}

func checkDepth(valid []byte) error {
	for i, depth, inString := 0, 0, false; i < len(valid); i++ {
		switch c := valid[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '}' || c == ']':
			depth--
		case c == '{' || c == '[':
			if depth++; depth > deepest {
				return errTooDeep
			}
		}
	}
	return nil
}

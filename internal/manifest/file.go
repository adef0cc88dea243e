package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// file is kept whole, so that it can be written back with one document changed.
type file struct {
	path     string
	encoding encoding.Encoding
	text     string
}

func encodingOf(content []byte) encoding.Encoding {
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(content, []byte(mark)) {
			return marked
		}
	}
	return encoding.Nop
}

var errNotText = errors.New("the file is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8")

func load(path string, source io.Reader, mebibytes int) (*file, error) {
	limit := mebibytes << 20
	content, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(content) > limit {
		return nil, fmt.Errorf("the file is larger than %d MiB", mebibytes)
	}
	f := &file{path: path, encoding: encodingOf(content)}
	// The decoder would put a replacement character for each wrong byte.
	if (f.encoding == encoding.Nop || f.encoding == unicode.UTF8BOM) && !utf8.Valid(content) {
		return nil, errNotText
	}
	if content, err = f.encoding.NewDecoder().Bytes(content); err != nil || bytes.IndexByte(content, 0) >= 0 {
		return nil, errNotText
	}
	f.text = string(content)
	return f, nil
}

// part is the text of one document.
type part struct {
	*file
	from, to int
	isJSON   bool
}

func (p *part) String() string { return p.text[p.from:p.to] }

// A file that was joined from others may have their byte order marks in its middle.
var separator = regexp.MustCompile(`[\r\n]\x{feff}?(---|\.\.\.)(?:[ \t\r\n]|$)`)

const byteOrderMark = "\ufeff"

func (f *file) split() (parts []*part) {
	for from := 0; from < len(f.text); {
		to, next := len(f.text), len(f.text)
		if match := separator.FindStringSubmatchIndex(f.text[from:]); match != nil {
			to, next = from+match[0]+1, from+match[3]
		}
		if from == 0 && strings.HasPrefix(f.text, "---") && strings.IndexAny(f.text[len("---"):]+"\n", " \t\r\n") == 0 {
			from = len("---")
		}
		if content := strings.TrimLeft(f.text[from:to], "\r\n"); strings.HasPrefix(content, byteOrderMark) {
			from = to - len(content) + len(byteOrderMark)
		}
		parts, from = append(parts, f.splitJSON(from, to)...), next
	}
	return parts
}

// splitJSON takes apart JSON objects that follow each other. Anything else is one YAML document.
func (f *file) splitJSON(from, to int) (parts []*part) {
	asYAML := []*part{{file: f, from: from, to: to}}
	if !strings.HasPrefix(strings.TrimSpace(f.text[from:to]), "{") {
		return asYAML
	}
	decoder := json.NewDecoder(strings.NewReader(f.text[from:to]))
	for {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return parts
		case err != nil && len(parts) > 0:
			// YAML would read the first object, and pass over the rest.
			return append(parts, &part{file: f, from: parts[len(parts)-1].to, to: to})
		case err != nil:
			return asYAML
		}
		end := from + int(decoder.InputOffset())
		parts = append(parts, &part{file: f, from: end - len(value), to: end, isJSON: true})
	}
}

package manifest

import (
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const largestText = 1 << 20

// ReadText returns a small file that a flag names, as UTF-8 with Unix line ends,
// however it was saved.
func ReadText(path string) (string, error) {
	file, err := os.Open(path) //nolint:gosec // The user's own file.
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), largestText+1))
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	switch {
	case err != nil:
		return "", err
	case len(content) > largestText:
		return "", errors.New("the file is larger than 1 MiB")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", errors.New("the file is not text in UTF-8, or in UTF-16 with a byte order mark")
	case strings.TrimSpace(text) == "":
		return "", errors.New("the file is empty")
	}
	return text, nil
}

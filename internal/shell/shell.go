// Package shell writes commands for people to paste.
package shell

import (
	"regexp"
	"strings"
)

// Program is how users start the plugin.
const Program = "kubectl autoscale-plus"

var harmless = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// Join quotes each word that a POSIX shell would not take literally.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !harmless.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Plugin returns a command line of this plugin.
func Plugin(words ...string) string { return Program + " " + Join(words...) }

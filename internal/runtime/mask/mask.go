// Package mask hides keys and passwords in text that is about to be stored or
// shown to a model, and personal numbers in text that is about to be sent.
// Masking twice changes nothing.
package mask

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Mark replaces a secret.
const Mark = "[masked]"

// A rule masks its pattern's last group. The pattern is tried only on text
// that holds one of its cues.
type rule struct {
	cues []string
	// fits, if set, must also be true of the text on both sides of the cue.
	fits    func(before, after string) bool
	pattern *regexp.Regexp
	// random demands letters and digits, to spare prose and placeholders.
	random bool
	// multiline says that a match may hold a line break.
	multiline bool
}

const secretName = `(?:password|passwd|passphrase|secret|api[_-]?key|access[_-]?key|token)`

var (
	nameCues = []string{"passw", "passphrase", "secret", "key", "token"}
	nameOnly = regexp.MustCompile(`(?i)` + secretName + `$`)
)

var rules = []rule{
	{
		cues:      []string{"private key-----"},
		multiline: true,
		pattern: regexp.MustCompile(
			`-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([A-Za-z0-9+/=][A-Za-z0-9+/=\s]{40,}[A-Za-z0-9+/=])`),
	},
	{
		cues:    []string{"sk-", "sk_", "rk_", "tvly-", "whsec_"},
		fits:    startsToken,
		pattern: regexp.MustCompile(`\b((?:sk-|[sr]k_(?:live|test)_|tvly-)[\w-]{16,}|whsec_[\w+/=-]{16,})`),
		random:  true,
	},
	{
		cues:    []string{"hooks.slack.com"},
		pattern: regexp.MustCompile(`hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})`),
		random:  true,
	},
	{
		cues:    []string{"akia", "asia", "aiza"},
		fits:    startsToken,
		pattern: regexp.MustCompile(`\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})`),
	},
	{
		cues:    []string{"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox"},
		fits:    startsToken,
		pattern: regexp.MustCompile(`\b((?:gh[posu]_|github_pat_|glpat-|xox[abprs]-)[\w-]{16,})`),
	},
	{
		cues:    []string{"eyj"},
		fits:    startsToken,
		pattern: regexp.MustCompile(`\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`),
	},
	{
		cues:    []string{"bearer "},
		fits:    startsToken,
		pattern: regexp.MustCompile(`(?i)\bbearer ([\w.~+/=-]{16,})`),
		random:  true,
	},
	{cues: []string{"@"}, fits: endsUserInfo, pattern: regexp.MustCompile(`://[^\s/:@]*:([^\s/@\[]{4,})@`), random: true},
	{
		cues: nameCues,
		fits: isAssigned,
		pattern: regexp.MustCompile(
			`(?i)` + secretName + `["']? ?[:=] ?["']?([^\s"'&;,<>()\[\]{}]{7,}[^\s"'&;,.<>()\[\]{}])`),
		random: true,
	},
}

// Known masks each of secrets wherever it stands, also as a URL spells it, and
// nothing else.
func Known(s string, secrets ...string) string {
	if !slices.ContainsFunc(secrets, func(secret string) bool { return len(strings.TrimSpace(secret)) <= len(s) }) {
		return s
	}
	var found []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		// A short dummy key, such as "none", is also a word.
		if len(secret) >= 8 {
			found = append(found, secret, url.QueryEscape(secret))
		}
	}
	// The longest goes first, in case one holds another.
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range found {
		s = strings.ReplaceAll(s, secret, Mark)
	}
	return s
}

// Text masks what looks like a secret, and each of known wherever it stands.
func Text(s string, known ...string) string {
	s = Known(s, known...)
	bits := cued(s)
	for i := range rules {
		if bits&(1<<i) == 0 {
			continue
		}
		if masked := applyByLine(i, s); masked != s {
			s = masked
			bits = cued(s)
		}
	}
	return s
}

// applyByLine tries the ith rule only on the lines that have its cue, since a page has many others.
func applyByLine(i int, s string) string {
	if rules[i].multiline {
		return rules[i].apply(s)
	}
	lines := strings.Split(s, "\n")
	for n, line := range lines {
		if cued(line)&(1<<i) != 0 {
			lines[n] = rules[i].apply(line)
		}
	}
	return strings.Join(lines, "\n")
}

func (r rule) apply(s string) string {
	var out strings.Builder
	done := 0
	for _, m := range r.pattern.FindAllStringSubmatchIndex(s, -1) {
		if from, to := m[2], m[3]; !r.random || looksRandom(s[from:to]) {
			out.WriteString(s[done:from])
			out.WriteString(Mark)
			done = to
		}
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

func looksRandom(s string) bool {
	return strings.ContainsAny(s, "0123456789") && strings.ToUpper(s) != strings.ToLower(s)
}

// JSON masks secrets in every string of a document, and the whole value of fields named as
// secrets. A document with nothing to mask is returned as it is.
func JSON(doc []byte, known ...string) []byte {
	return JSONFunc(doc, func(s string) string { return Text(s, known...) })
}

// JSONFunc is JSON with another function in the place of Text.
func JSONFunc(doc []byte, text func(string) string) []byte {
	if json.Valid(doc) && !mayChange(doc, text) {
		return doc
	}
	dec := json.NewDecoder(bytes.NewReader(doc))
	dec.UseNumber()
	var root any
	if dec.Decode(&root) != nil {
		return []byte(text(string(doc)))
	}
	changed := false
	var walk func(name string, v any) any
	walk = func(name string, v any) any {
		switch v := v.(type) {
		case string:
			masked := Mark
			if v == "" || !isSecretName(name) {
				masked = text(v)
			}
			changed = changed || masked != v
			return masked
		case []any:
			for i := range v {
				v[i] = walk(name, v[i])
			}
		case map[string]any:
			fields := make(map[string]any, len(v))
			for _, key := range slices.Sorted(maps.Keys(v)) {
				masked := text(key)
				changed = changed || masked != key
				fields[masked] = walk(key, v[key])
			}
			return fields
		}
		return v
	}
	root = walk("", root)
	if !changed {
		return doc
	}
	out, _ := json.Marshal(root) // it was decoded from JSON
	return out
}

func isSecretName(name string) bool {
	// Only the end can match, and most names are too short or end in another letter.
	end := name[max(0, len(name)-2*len("passphrase")):]
	return len(name) >= len("token") && strings.ContainsAny(name[len(name)-1:], "detynDETYN") && nameOnly.MatchString(end)
}

// mayChange reports whether a valid document has a string to mask or a field named as a secret.
// Most have neither, and it spares them being decoded.
func mayChange(doc []byte, text func(string) string) bool {
	for rest := string(doc); ; {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return false
		}
		end := start + 1
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		s := rest[start+1 : end]
		if strings.Contains(s, `\`) || !utf8.ValidString(s) {
			var decoded string
			_ = json.Unmarshal([]byte(rest[start:end+1]), &decoded) // the document is valid
			s = decoded
		}
		rest = strings.TrimLeft(rest[end+1:], " \t\r\n")
		if text(s) != s || strings.HasPrefix(rest, ":") && isSecretName(s) {
			return true
		}
	}
}

package mask

import "strings"

// cue is a word, in lower case, that every match of a rule holds.
type cue struct {
	word string
	rule int
}

// cuesByStart has the cues by their first byte, and pairs has their first two bytes.
var cuesByStart, pairs = func() (byStart [256][]cue, pairs [256][256]bool) {
	for i, r := range rules {
		for _, word := range r.cues {
			byStart[word[0]] = append(byStart[word[0]], cue{word, i})
			for second := range 256 {
				if len(word) == 1 || byte(second) == word[1] {
					pairs[word[0]][second] = true
				}
			}
		}
	}
	return byStart, pairs
}()

// cued returns a bit for each rule that may match s. It reads s once, which is
// a hundred times faster than trying the patterns.
func cued(s string) (bits uint) {
	for i := range len(s) {
		first := lower(s[i])
		if !pairs[first][lower(s[min(i+1, len(s)-1)])] {
			continue
		}
		for _, c := range cuesByStart[first] {
			end := i + len(c.word)
			if end > len(s) || !strings.EqualFold(s[i:end], c.word) {
				continue
			}
			if fits := rules[c.rule].fits; fits == nil || fits(s[:i], s[end:]) {
				bits |= 1 << c.rule
			}
		}
	}
	return bits
}

func lower(c byte) byte {
	if isUpper(c) {
		return c + 'a' - 'A'
	}
	return c
}

// startsToken is for a cue that starts a word, and is followed by at least 16 bytes without a space.
func startsToken(before, after string) bool {
	if before != "" {
		if c := lower(before[len(before)-1]); isDigit(c) || c >= 'a' && c <= 'z' || c == '_' {
			return false
		}
	}
	return len(after) >= 16 && !strings.Contains(after[:16], " ")
}

// endsUserInfo is for the @ after a URL's password.
func endsUserInfo(before, _ string) bool {
	start := strings.LastIndexAny(before, " /@")
	return strings.HasSuffix(before[:start+1], "://") && strings.Contains(before[start+1:], ":")
}

// isAssigned is for a name, or the start of one, that is given a value.
func isAssigned(_, after string) bool {
	const longest = len(`ord" =`)
	return strings.ContainsAny(after[:min(len(after), longest)], ":=")
}

package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCuesSpareNothingThatAPatternMatches(t *testing.T) {
	t.Parallel()
	const random = "Ab3dEf6hIj9lMn2p"
	parts := []string{
		" ", "\n", "\t", "=", ": ", `"`, "'", "_", "-", "/", "@", "é", "x", "7", random, random + random + "q4R",
		"sk-", "sk_live_", "rk_test_", "tvly-", "whsec_", "hooks.slack.com/services/", "AKIAAB3DEF6HIJ9LMN2P", "AIza",
		"ghp_", "github_pat_", "glpat-", "xoxb-", "eyJ" + random + ".eyJ" + random + ".", "Bearer ", "https://me:",
		"https://:" + random + "@", `Password" = `, "passwd=", "passphrase", "SECRET", "api_key", "AccessKey:", "token",
		"-----BEGIN RSA PRIVATE KEY-----\n" + random + "\n" + random + "\n",
	}
	pick := rand.New(rand.NewPCG(1, 2))
	matched := map[int]bool{}
	for range 5000 {
		var text strings.Builder
		for range 10 {
			text.WriteString(parts[pick.IntN(len(parts))])
		}
		want := text.String()
		for i, r := range rules {
			masked := r.apply(want)
			if masked != want {
				matched[i] = true
			}
			want = masked
		}
		if got := Text(text.String()); got != want {
			t.Fatalf("Text(%q) = %q, and all patterns give %q", &text, got, want)
		}
	}
	if len(matched) != len(rules) {
		t.Errorf("of %d rules, only %v matched any text", len(rules), matched)
	}
}

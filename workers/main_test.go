package workers

import (
	"io"
	"strings"
	"testing"
)

func TestMainRefusesTheNameOfABuiltInKind(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"plan", "search", "summarize", "report", "check", "deliver"} {
		var stderr strings.Builder
		// With a name that passes, the slots are what is refused.
		code := runProgram(t.Context(), Spec{Kind: kind}, []string{"mine", "--slots", "0"}, io.Discard, &stderr)
		if code != 2 || !strings.Contains(stderr.String(), "is built in") {
			t.Errorf("%s: exit %d, %s", kind, code, &stderr)
		}
	}
}

package process

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestVariablesFillOnlyFlagsThatWereNotTyped(t *testing.T) {
	t.Setenv("FORAY_MODEL", "openai/from-env")
	t.Setenv("FORAY_FALLBACK_MODEL", "openai/a\nopenai/b")
	var s Models
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.Flags(flags)
	if err := flags.Parse([]string{"--model", "openai/typed"}); err != nil {
		t.Fatal(err)
	}
	if err := Fill(flags, Env); err != nil {
		t.Fatal(err)
	}
	if s.Main != "openai/typed" || !slices.Equal(s.Fallbacks, []string{"openai/a", "openai/b"}) {
		t.Errorf("the models are %q and %q", s.Main, s.Fallbacks)
	}
	t.Setenv("FORAY_MODEL_TIMEOUT", "soon")
	if err := Fill(flags, Env); err == nil || !strings.HasPrefix(err.Error(), "FORAY_MODEL_TIMEOUT: ") {
		t.Errorf("a bad variable gives %v", err)
	}
}

func TestFillReadsASwitchAsYAMLSpellsIt(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]bool{"Yes": true, "on": true, "TRUE": true, "no": false, "OFF": false} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		on := flags.Bool("switch", !want, "")
		text := flags.String("text", "", "")
		err := Fill(flags, func(string) ([]string, string) { return []string{value}, "settings.yaml" })
		if err != nil || *on != want || *text != value {
			t.Errorf("%s: got %t and %q, %v", value, *on, *text, err)
		}
	}
}

func TestAProcessThatIsNotReadyIsStillHealthy(t *testing.T) {
	probes := Probes(func(context.Context) string { return "not connected" })
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusServiceUnavailable} {
		reply := httptest.NewRecorder()
		probes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		if reply.Code != want {
			t.Errorf("%s answers %d", path, reply.Code)
		}
	}
}

package process

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/domain/provider"
)

// resolverOf takes flags as one line, and the settings file's part on models.
func resolverOf(t *testing.T, flags string, file map[string]*Override) (*Resolver, error) {
	t.Helper()
	var settings Models
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.Flags(set)
	if err := set.Parse(strings.Fields(flags)); err != nil {
		t.Fatal(err)
	}
	settings.Chosen = set.Changed("model")
	return NewResolver(&settings, func(name string) *Override { return file[name] })
}

func TestAKeyGoesOnlyToTheAddressThatIsSetForIt(t *testing.T) {
	for name, value := range map[string]string{
		"OPENAI_API_KEY": "openai-key", "OPENAI_BASE_URL": "http://overridden.example",
		"ANTHROPIC_API_KEY": " anthropic-key\n", "ANTHROPIC_BASE_URL": "http://gateway.example",
		"GEMINI_API_KEY": "gemini-key", "OLLAMA_API_KEY": "", "OLLAMA_HOST": "gpu.example",
		"FORAY_EMBEDDING_KEY": "embedding-key", "OWN_KEY": "own-key",
	} {
		t.Setenv(name, value)
	}
	r, err := resolverOf(t,
		"--model openai --base-url http://flag.example --embedding-model openai/e --embedding-url http://e.example",
		map[string]*Override{
			"openai/keyless": {BaseURL: "http://own.example"},
			"openai/keyed":   {BaseURL: "http://own.example", KeyEnv: "OWN_KEY"},
		})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []struct{ name, url, key string }{
		{"openai/m", "http://flag.example", "openai-key"},
		{"anthropic/m", "http://gateway.example", "anthropic-key"},
		{"gemini/m", "", "gemini-key"},
		{"ollama/m", "http://gpu.example:11434", ""},
		{"openai/e", "http://e.example", "embedding-key"},
		{"openai/keyless", "http://own.example", ""},
		{"openai/keyed", "http://own.example", "own-key"},
	} {
		if got := r.Model(want.name); got.BaseURL != want.url || got.Key != want.key {
			t.Errorf("%s sends %q to %q, want %+v", want.name, got.Key, got.BaseURL, want)
		}
	}
}

func TestAModelsOwnSettingsWinOverItsShortNames(t *testing.T) {
	t.Parallel()
	choice := provider.Default(provider.OpenAI)
	r, err := resolverOf(t,
		"--model openai --price $1,2 --price "+choice.Small+"=3,4,5,6 --rate openai=10 --rate "+choice.Small+"=20,30", nil)
	if err != nil {
		t.Fatal(err)
	}
	type summary struct {
		Role             Role
		Name             string
		Price            provider.Price
		Requests, Tokens int
	}
	var got []summary
	for _, use := range r.Lineup() {
		got = append(got, summary{use.Role, use.Name, *use.Price, use.RequestsPerMinute, use.TokensPerMinute})
	}
	want := []summary{
		{RoleMain, choice.Strong, provider.Price{Input: 1, Output: 2}, 10, 0},
		{RoleSmall, choice.Small, provider.Price{Input: 3, Output: 4, CacheRead: 5, CacheWrite: 6}, 20, 30},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABadSettingIsRefusedByName(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		"--price 1", "--price 1,NaN", "--price 1,-2", "--price 1,2,3,4,5", "--price nameless=1,2",
		"--rate openai", "--rate openai=1,2,3", "--rate openai=-1", "--rate nobody=1", "--rate openai=many",
		"--effort most", "--api messages", "--temperature warm", "--context-window -1", "--embedding-model openai",
	} {
		flag, _, _ := strings.Cut(setting, " ")
		_, err := resolverOf(t, "--model openai "+setting, nil)
		if err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

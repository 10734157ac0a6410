package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/app/settings"
)

func settle(t *testing.T, args ...string) *settings.Settings {
	t.Helper()
	s := &settings.Settings{}
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, register := range []func(*pflag.FlagSet){s.CommonFlags, s.StoreFlags, s.SourceFlags, s.RemoteFlags} {
		register(f)
	}
	if err := f.Parse(args); err != nil {
		t.Fatal(err)
	}
	if err := s.Settle(f); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(path, []byte("user: file\ncontact: file\nchromium: file\nmax-cost: 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FORAY_USER", "variable")
	t.Setenv("FORAY_CONTACT", "variable")
	s := settle(t, "--config", path, "--user", "flag")
	if got := s.User + " " + s.Search.Contact + " " + s.Search.Chromium; got != "flag variable file" {
		t.Errorf("the settings come from: %s", got)
	}
	if got := s.Ceiling.GetCostMicros(); got != 2e6 {
		t.Errorf("the file's max-cost gives a ceiling of %d micro-dollars", got)
	}
}

func TestAHintRepeatsWhatWasTypedButNoSecret(t *testing.T) {
	for want, args := range map[string][]string{
		"":                                   {"--token", "s3cret"},
		" --redis URL":                       {"--redis", "redis://ann:s3cret@localhost"},
		" --nats URL":                        {"--nats", "s3cret@localhost"},
		" --allow-private --render=false":    {"--allow-private", "--render=false"},
		` --root docs --root 'Ann'\''s own'`: {"--root", "docs", "--root", "Ann's own"},
	} {
		if got := settle(t, args...).ResumeLine("r"); got != "foray resume r"+want {
			t.Errorf("%q gives the hint %s", args, got)
		}
	}
}

func TestAHintForTheSameRunsRepeatsHowToReachThem(t *testing.T) {
	got := settle(t, "--nats", "localhost", "--nats-creds", "ann.creds", "--render").StoreLine("export r")
	if got != "foray export r --nats localhost --nats-creds ann.creds" {
		t.Errorf("the hint is %s", got)
	}
}

func TestASettingThatAServerWouldIgnoreIsRefused(t *testing.T) {
	if err := settle(t, "--server", "localhost:1", "--token", "t", "--user", "ann").CheckRemote(); err != nil {
		t.Error(err)
	}
	err := settle(t, "--server", "localhost:1", "--allow-private").CheckRemote()
	if err == nil || !strings.Contains(err.Error(), "--allow-private") {
		t.Errorf("--allow-private gave %v", err)
	}
}

// Package settings holds what belongs to a process and not to a study. A
// setting comes from its flag, else the environment, else the settings file.
package settings

import (
	"fmt"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/config/settingsfile"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers/search"
)

// Settings are those of one process. Register the flags that it takes, parse them, then call Settle.
type Settings struct {
	// File is what the file at FilePath holds, or empty if there is none.
	File     *settingsfile.Config
	FilePath string
	// Given holds the flags that were typed, to repeat in a hint.
	Given []*pflag.Flag

	User  string
	Logs  process.Logs
	Bus   bus.Config
	Redis string
	// Server and Token name a deployment to use in place of Bus and Redis.
	Server, Token string

	Fleet process.Service
	Serve Serve

	Models      process.Models
	Search      search.Config
	SearchPrice string
	Capacity    process.Work
	DailyCap    string
	Alerts      []int32
	// Ceiling holds the highest limits that a run may have.
	Ceiling forayv1.Limits

	KindFiles []string
	// OnlyKind, if set, is the one kind that this process runs. The models and
	// MCP servers of the others are left alone.
	OnlyKind string
}

// Serve holds the settings that only foray serve has.
type Serve struct {
	Listen          string
	TLSCert, TLSKey string
	Tokens          []string
	TokensFile      string
	APIRate         float64
	Retention       string
	RetryWaits      string
	NATSMaxStore    uint64
	HookSecrets     Secrets
	HookSecretsFile string
	TrustedProxies  []string
	SelfReview      bool
}

// Settle fills the flags that were not typed from the environment, and then from the settings file.
func (s *Settings) Settle(f *pflag.FlagSet) error {
	f.Visit(func(flag *pflag.Flag) { s.Given = append(s.Given, flag) })
	s.File = &settingsfile.Config{}
	if err := process.Fill(f, process.Env); err != nil {
		return err
	}
	if s.FilePath != "" {
		if err := s.loadFile(f); err != nil {
			return err
		}
	}
	s.Models.Chosen = f.Changed("model")
	if s.User == "" {
		if u, err := user.Current(); err == nil {
			s.User = u.Username
		}
	}
	s.User = strings.ToValidUTF8(s.User, "?")
	return nil
}

// loadFile fills the flags that are still unset from the settings file. Its
// limits are ceilings in every command: as flags of run, they would raise a
// study's own lower limits.
func (s *Settings) loadFile(f *pflag.FlagSet) (err error) {
	s.File, err = settingsfile.Load(s.FilePath, FileKeys())
	if err != nil {
		return err
	}
	lookup := func(name string) ([]string, string) { return s.File.Flags[name], s.FilePath }
	var limits Limits
	limitFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	limits.Flags(limitFlags)
	if err := process.Fill(limitFlags, lookup); err != nil {
		return err
	}
	if err := limits.Apply(&s.Ceiling); err != nil {
		return fmt.Errorf("%s: %w", s.FilePath, err)
	}
	for _, name := range LimitNames() {
		delete(s.File.Flags, name)
	}
	return process.Fill(f, lookup)
}

// Typed reports whether a flag was on the command line.
func (s *Settings) Typed(name string) bool {
	return slices.ContainsFunc(s.Given, func(flag *pflag.Flag) bool { return flag.Name == name })
}

// CheckRemote refuses a setting that was typed and could have no effect on --server.
func (s *Settings) CheckRemote() error {
	harmless := []string{"server", "model", "config", "data-dir", "user", "log-level", "log-format"}
	ofProcess := processNames()
	for _, flag := range s.Given {
		if slices.Contains(ofProcess, flag.Name) && !slices.Contains(harmless, flag.Name) {
			return fmt.Errorf("--%s belongs to the deployment's own processes, and cannot be used with --server", flag.Name)
		}
	}
	return nil
}

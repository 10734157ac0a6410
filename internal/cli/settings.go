package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/study"
	"github.com/foray/foray/workers/search"
)

// settings belong to the process, not to a study. They come from flags, then
// the environment, then the settings file.
type settings struct {
	configPath string
	config     *study.Config
	// given holds the flags that were typed, to repeat in a hint.
	given []*pflag.Flag

	dataDir, nats, redis, user string
	logLevel, logFormat        string
	bus                        bus.Config
	server, token              string
	fleetSettings
	hookSettings
	kindSettings

	modelSettings
	search      search.Config
	searchPrice string
	slots       int
	prompts     string
	dailyCap    string
	alerts      []int32
}

// storeFlags say where runs are kept.
func (s *settings) storeFlags(f *pflag.FlagSet) {
	f.StringVar(&s.dataDir, "data-dir", defaultDataDir(), "`folder` of the embedded server")
	f.StringVar(&s.nats, "nats", "", "use the NATS server at this `URL` instead of the embedded one")
	f.StringVar(&s.bus.User, "nats-user", "", "NATS user `name`; its password is FORAY_NATS_PASSWORD")
	f.StringVar(&s.bus.Creds, "nats-creds", "", "NATS credentials or nkey seed `file`")
	f.StringVar(&s.bus.TLSCA, "nats-ca", "", "PEM `file` of the authority that signed NATS's certificate")
	f.StringVar(&s.bus.TLSCert, "nats-cert", "", "PEM `file` of a client certificate for NATS")
	f.StringVar(&s.bus.TLSKey, "nats-key", "", "PEM `file` of that certificate's key")
	f.StringVar(&s.bus.InboxPrefix, "nats-inbox", "", "`prefix` of NATS reply subjects (default _INBOX, or _INBOX_USER)")
	f.IntVar(&s.bus.Replicas, "nats-replicas", 0, "`copies` of each new stream (default 3 in a cluster)")
	f.StringVar(&s.redis, "redis", "", "keep run logs in the Redis at this `URL`")
	f.StringVar(&s.configPath, "config", "", "YAML `file` of settings")
	f.StringVar(&s.user, "user", "", "the `name` recorded with what you do (default: your login)")
	f.StringVar(&s.logLevel, "log-level", "warn", "`level` of the logs on standard error: debug, info, warn or error")
	f.StringVar(&s.logFormat, "log-format", "text", "`format` of the logs: text or json")
}

// workFlags are the settings of a process that does research.
func (s *settings) workFlags(f *pflag.FlagSet) {
	s.modelFlags(f)
	f.BoolVar(&s.search.AllowPrivate, "allow-private", false, "allow sites at private, loopback and link-local addresses")
	f.StringArrayVar(&s.search.Roots, "root", nil, "read no file outside this `folder` (repeatable)")
	f.BoolVar(&s.search.Render, "render", false, "draw pages that need scripts in Chromium")
	f.StringVar(&s.search.Chromium, "chromium", "", "`path` of the browser for --render")
	f.StringVar(&s.search.Contact, "contact", "", "an `address` to add to the User-Agent")
	f.Float64Var(&s.search.HostRate, "host-rate", 0, "most `requests` a second to one host (default 2)")
	f.StringVar(&s.search.WebSearch, "search", "", "web search `service`: searxng, brave, tavily or none (default: by the key present)")
	f.StringVar(&s.search.WebSearchURL, "search-url", "", "base `URL` of the web search service")
	f.StringVar(&s.searchPrice, "search-price", "", "`dollars` that one web search costs")
	f.StringVar(&s.search.WikipediaURL, "wikipedia-url", "", "base `URL` of Wikipedia or another MediaWiki")
	f.IntVar(&s.slots, "slots", 16, "`number` of tasks of each kind that run at once")
	f.StringVar(&s.prompts, "prompts", "", "`folder` of KIND/NAME.md files that replace the built-in prompts")
	s.kindFlags(f)
	f.StringVar(&s.dailyCap, "daily-cap", "", "most `dollars` that all runs together spend in a UTC day")
	f.Int32SliceVar(&s.alerts, "alert-at", nil, "warn at these `percentages` of a money cap, such as 50,90")
	s.storeFlags(f)
}

// settingNames lists the flags that the settings file may hold.
func settingNames() (names []string) {
	f, s := pflag.NewFlagSet("", pflag.ContinueOnError), new(settings)
	s.workFlags(f)
	s.serveFlags(f)
	f.String("server", "", "")
	f.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

// settle fills the flags that were not typed from the environment, and then
// from the settings file.
func (s *settings) settle(cmd *cobra.Command) (err error) {
	f := cmd.Flags()
	f.Visit(func(flag *pflag.Flag) { s.given = append(s.given, flag) })
	fill := func(lookup func(name string) (values []string, source string)) {
		f.VisitAll(func(flag *pflag.Flag) {
			values, source := lookup(flag.Name)
			if flag.Changed || flag.Name == "help" || flag.Name == "version" {
				return
			}
			for _, value := range values {
				if bad := f.Set(flag.Name, value); bad != nil && err == nil {
					err = fmt.Errorf("%s: %w", source, bad)
				}
			}
		})
	}
	fill(func(name string) ([]string, string) {
		variable := "FORAY_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		return strings.FieldsFunc(os.Getenv(variable), func(r rune) bool { return r == '\n' }), variable
	})
	s.config = &study.Config{}
	if s.configPath != "" && err == nil {
		if s.config, err = study.LoadConfig(s.configPath, settingNames()); err == nil {
			fill(func(name string) ([]string, string) { return s.config.Flags[name], s.configPath })
		}
	}
	s.modelChosen = f.Changed("model")
	if s.user == "" {
		if u, err := user.Current(); err == nil {
			s.user = u.Username
		}
	}
	s.user = strings.ToValidUTF8(s.user, "?")
	return err
}

func defaultDataDir() string {
	base := os.Getenv("XDG_DATA_HOME")
	if home, err := os.UserHomeDir(); err == nil && runtime.GOOS != "windows" && runtime.GOOS != "darwin" {
		base = cmp.Or(base, filepath.Join(home, ".local", "share"))
	} else if dir, err := os.UserConfigDir(); err == nil {
		base = cmp.Or(base, dir)
	}
	if base == "" {
		return ".foray"
	}
	return filepath.Join(base, "foray")
}

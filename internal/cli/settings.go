package cli

import (
	"os/user"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/process"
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

	redis, user   string
	logs          process.Logs
	bus           bus.Config
	server, token string
	fleetSettings
	hookSettings
	kindSettings

	models      process.Models
	search      search.Config
	searchPrice string
	capacity    process.Work
	dailyCap    string
	alerts      []int32
}

// storeFlags say where runs are kept.
func (s *settings) storeFlags(f *pflag.FlagSet) {
	process.BusFlags(f, &s.bus)
	f.StringVar(&s.redis, "redis", "", "keep run logs in the Redis at this `URL`")
	f.StringVar(&s.configPath, "config", "", "YAML `file` of settings")
	f.StringVar(&s.user, "user", "", "the `name` recorded with what you do (default: your login)")
	s.logs.Flags(f, "warn")
}

// workFlags are the settings of a process that does research.
func (s *settings) workFlags(f *pflag.FlagSet) {
	s.models.Flags(f)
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
	s.capacity.Flags(f)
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
	err = process.Fill(f, process.Env)
	s.config = &study.Config{}
	if s.configPath != "" && err == nil {
		if s.config, err = study.LoadConfig(s.configPath, settingNames()); err == nil {
			err = process.Fill(f, func(name string) ([]string, string) { return s.config.Flags[name], s.configPath })
		}
	}
	s.models.Chosen = f.Changed("model")
	if s.user == "" {
		if u, err := user.Current(); err == nil {
			s.user = u.Username
		}
	}
	s.user = strings.ToValidUTF8(s.user, "?")
	return err
}

package settings

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/source/websearch"
)

// CommonFlags registers the settings of any process that reaches stored runs.
func (s *Settings) CommonFlags(f *pflag.FlagSet) {
	f.StringVar(&s.FilePath, "config", "", "YAML `file` of settings")
	f.StringVar(&s.User, "user", "",
		"the `name` recorded with what you do (default: your login; with --server, always the token's)")
	s.Logs.Flags(f, "warn")
}

// StoreFlags registers the settings that say where runs are kept.
func (s *Settings) StoreFlags(f *pflag.FlagSet) {
	process.BusFlags(f, &s.Bus)
	f.StringVar(&s.Redis, "redis", "", "keep run logs in the Redis at this `URL`")
}

// RemoteFlags registers the settings that name a deployment.
func (s *Settings) RemoteFlags(f *pflag.FlagSet) {
	f.StringVar(&s.Server, "server", "", "use the deployment at this `URL`")
	f.StringVar(&s.Token, "token", "", "the `secret` of a token for --server")
}

// WorkFlags registers the settings of a process's workers and their spending.
func (s *Settings) WorkFlags(f *pflag.FlagSet) {
	s.Capacity.Flags(f)
	f.StringArrayVar(&s.KindFiles, "kind", nil, "YAML `file` that defines a kind of worker (repeatable)")
	f.StringVar(&s.DailyCap, "daily-cap", "", "most `dollars` that all runs together spend in a UTC day")
	f.Int32SliceVar(&s.Alerts, "alert-at", nil, "warn at these `percentages` of a money cap, such as 50,90")
	f.Lookup("alert-at").DefValue = "" // or the help shows []
}

// SourceFlags registers the settings of fetching and web search.
func (s *Settings) SourceFlags(f *pflag.FlagSet) {
	c := &s.Search
	f.BoolVar(&c.AllowPrivate, "allow-private", false, "allow sites at private, loopback and link-local addresses")
	f.StringVar(&c.ProxyURL, "proxy", "", "fetch pages through the proxy at this `URL`, except hosts in NO_PROXY")
	f.StringArrayVar(&c.Roots, "root", nil, "read no file outside this `folder` (repeatable)")
	f.BoolVar(&c.Render, "render", false, "draw pages that need scripts in Chromium")
	f.StringVar(&c.Chromium, "chromium", "", "`path` of the browser for --render")
	f.StringVar(&c.Contact, "contact", "", "an `address` to add to the User-Agent")
	f.Float64Var(&c.HostRate, "host-rate", 0, "most `requests` a second to one host (default 2)")
	f.StringVar(&c.WebSearch, "search", "",
		"web search `service`: "+websearch.Names()+" (default: by the key present, or --model's own)")
	f.StringVar(&c.WebSearchURL, "search-url", "", "base `URL` of the web search service")
	f.StringVar(&s.SearchPrice, "search-price", "", "`dollars` that one web search costs")
	f.StringVar(&c.WikipediaURL, "wikipedia-url", "", "base `URL` of Wikipedia or another MediaWiki")
}

// FleetFlags registers the settings of a long-lived process.
func (s *Settings) FleetFlags(f *pflag.FlagSet) { s.Fleet.Flags(f, &s.Bus) }

// Flags registers the settings.
func (s *Serve) Flags(f *pflag.FlagSet) {
	f.StringArrayVar(&s.Tokens, "token", nil,
		"a caller, as `NAME:ROLE:SECRET` with the role read, run, review or admin; "+
			"a bare secret is an admin's (repeatable)")
	f.StringVar(&s.Listen, "listen", "127.0.0.1:8080",
		"`address` of the API and the web page; one that is not loopback needs a token or sign-in")
	f.StringVar(&s.TokensFile, "tokens-file", "", "`file` of tokens, one a line; read again when it changes")
	f.StringSliceVar(&s.TrustedProxies, "trusted-proxy", nil,
		"believe X-Forwarded-For from these `addresses` or ranges, such as 10.0.0.0/8")
	f.BoolVar(&s.SelfReview, "self-review", false, "let a run's authors give its required reviews, for a team of one")
	f.StringVar(&s.TLSCert, "tls-cert", "", "PEM `file` of the API's certificate")
	f.StringVar(&s.TLSKey, "tls-key", "", "PEM `file` of that certificate's key")
	f.Float64Var(&s.APIRate, "api-rate", 50, "most `requests` a second for each token")
	f.StringVar(&s.Retention, "retention", "",
		"delete runs, foray run's too, and old memory after this `time`, such as 365d (default: never)")
	f.Uint64Var(&s.NATSMaxStore, "nats-max-store", 0,
		"each NATS server's max_file_store in `GiB`, for the alert on its capacity")
	f.StringVar(&s.RetryWaits, "retry-waits", "5m,30m",
		"the `waits` before a scheduled run tries again what failed for a transient cause, or none")
	f.Var(&s.HookSecrets, "webhook-secret",
		"accept webhooks signed with this `secret`, whsec_ and base64; STUDY,STUDY:SECRET limits it (repeatable)")
	f.StringVar(&s.HookSecretsFile, "webhook-secrets-file", "", "`file` of such secrets, one a line")
}

// Secrets is a repeatable flag whose values no hint or error can repeat.
type Secrets []string

// Set adds a value.
func (s *Secrets) Set(text string) error {
	*s = append(*s, text)
	return nil
}

func (*Secrets) String() string { return "" }

// Type names the flag's value in the help.
func (*Secrets) Type() string { return "secret" }

// processNames lists the flags that belong to a process. It leaves out --token,
// which neither a hint nor the settings file may hold.
func processNames() []string {
	s := &Settings{}
	names := flagNames(
		s.Models.Flags, s.SourceFlags, s.WorkFlags, s.CommonFlags, s.StoreFlags, s.Serve.Flags, s.FleetFlags, s.RemoteFlags,
	)
	return slices.DeleteFunc(names, func(name string) bool { return name == "token" })
}

// flagNames lists the flags that some functions register.
func flagNames(groups ...func(*pflag.FlagSet)) (names []string) {
	for _, register := range groups {
		f := pflag.NewFlagSet("", pflag.ContinueOnError)
		register(f)
		f.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	}
	return names
}

// FileKeys lists the flags that the settings file may hold.
func FileKeys() []string { return append(processNames(), LimitNames()...) }

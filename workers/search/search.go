// Package search is the specialist that finds sources. For one subject, or one
// question, it reads folders, crawls sites and asks a web search service, and
// hands on a dossier of the best passages for each aspect. It needs no model;
// with one, an agent looks further for the questions that code's search leaves open.
package search

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/source/folder"
	"github.com/foray/foray/internal/source/webpage"
	"github.com/foray/foray/internal/source/websearch"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

//go:embed prompts/*.md
var prompts embed.FS

// Config holds the operator's settings. The zero value reads public sites and
// any folder, and has no web search.
type Config struct {
	// AllowPrivate permits private, loopback and link-local addresses.
	AllowPrivate bool
	// Resolve sends named hosts to a given "ip:port", private or not.
	Resolve map[string]string
	// Proxy chooses a proxy, as in http.Transport. It is used only with
	// AllowPrivate, and only if ProxyURL is empty.
	Proxy func(*http.Request) (*url.URL, error)
	// ProxyURL names a proxy for pages, with or without AllowPrivate. Without it,
	// a host is still refused if its address, its name or a local lookup shows it
	// to be private; the proxy must guard against the rest.
	ProxyURL string
	// NoProxy lists the hosts that ProxyURL is not for, in the form of NO_PROXY.
	NoProxy string
	// Roots, if not empty, lists the only folders under which anything is read.
	Roots []string
	// ConfineFolders makes empty Roots mean that no folder is read.
	ConfineFolders bool
	// Render draws pages that are empty without their scripts in Chromium.
	Render bool
	// Chromium is the browser's path. Empty means the one that is installed.
	Chromium string
	// Contact and Version go into the User-Agent.
	Contact, Version string
	// HostRate is the most requests a second to one host, from all workers
	// together. Zero means 2, with no limit on loopback; a negative rate means no limit.
	HostRate float64

	// WebSearch names a service, such as "brave", or is "none". Empty means the
	// first service whose URL or key is set. "openai" and "anthropic" search
	// through the worker's model in [workers.Roles.Search].
	WebSearch string
	// WebSearchURL replaces the service's base URL. Alone, it is taken for a SearXNG.
	WebSearchURL string
	// WebSearchEnv holds the keys and addresses of services, by the names of their
	// environment variables, such as BRAVE_API_KEY.
	WebSearchEnv map[string]string
	// These take the place of SEARXNG_URL, BRAVE_API_KEY and TAVILY_API_KEY in WebSearchEnv.
	SearXNGURL, BraveKey, TavilyKey string
	// WebSearchPriceMicros is the price of a search in millionths of a dollar.
	// Nil means the service's list price.
	WebSearchPriceMicros *int64
	// WikipediaURL replaces the base URL of Wikipedia, for studies that ask for it.
	WikipediaURL string

	// Tools are further tools for the agent. What one returns is read as a
	// page with the URL "tool:NAME".
	Tools []workers.Tool
}

func (c Config) service() (websearch.Service, error) {
	variables := map[string]string{"SEARXNG_URL": c.SearXNGURL, "BRAVE_API_KEY": c.BraveKey, "TAVILY_API_KEY": c.TavilyKey}
	for name, value := range c.WebSearchEnv {
		variables[name] = cmp.Or(variables[name], value)
	}
	return websearch.Choose(websearch.Config{
		Name: c.WebSearch, URL: c.WebSearchURL, Variables: variables, Hosted: searchByModel,
		PriceMicros: c.WebSearchPriceMicros, UserAgent: fetch.UserAgent(c.Version, c.Contact),
	})
}

func (c Config) wikipedia() (websearch.Service, error) {
	return websearch.Choose(websearch.Config{
		Name: "wikipedia", URL: c.WikipediaURL, UserAgent: fetch.UserAgent(c.Version, c.Contact),
	})
}

func (c Config) client() (client *fetch.Client, err error) {
	cfg := fetch.Config{
		Version: c.Version, Contact: c.Contact, AllowPrivate: c.AllowPrivate, Resolve: c.Resolve,
		EnvironmentProxy: c.Proxy, HostRate: c.HostRate, Pacer: sharedPacer{}, Render: c.Render, Chromium: c.Chromium,
	}
	if c.ProxyURL != "" {
		cfg.Proxy, _, err = fetch.ParseProxy(c.ProxyURL, c.NoProxy)
	}
	if err == nil && c.Render {
		_, err = fetch.FindChromium(c.Chromium)
	}
	return fetch.New(cfg), err
}

// HasWebSearch reports whether c chooses a web search service, and does so validly.
func (c Config) HasWebSearch() bool {
	service, err := c.service()
	return err == nil && service != nil
}

// Probe puts one query, which may be billed, to the web search service, and
// returns the service's name. With no service it returns "" and no error. A
// service that searches through a model is only named: c does not hold the model.
func (c Config) Probe(ctx context.Context) (service string, err error) {
	s, err := c.service()
	if err != nil || s == nil {
		return "", err
	}
	if !s.Provider().Hosted {
		_, err = s.Search(ctx, websearch.Query{Text: "weather", Count: 1})
	}
	return s.Provider().Name, err
}

// The names of the tools, which are also those of their brakes.
const (
	toolAsk       = workers.AskPersonName
	toolFetch     = "fetch"
	toolFolder    = "search_folder"
	toolOpen      = "open_page"
	toolPages     = "search_pages"
	toolWeb       = "web_search"
	toolWikipedia = "wikipedia"
)

// hostedSearchTokens is the brake on tokens with a hosted search: room for well over a hundred searches.
const hostedSearchTokens = 2_000_000

// searcher is what the tasks of one process share.
type searcher struct {
	cfg            Config
	client         *fetch.Client
	reader         *webpage.Reader
	folders        *folder.Reader
	web, wikipedia websearch.Service
}

// New returns the specialist of kind "search". It starts nothing.
func New(cfg Config) (workers.Spec, error) {
	s := &searcher{cfg: cfg, folders: folder.New(folder.Config{Roots: cfg.Roots})}
	var webErr, wikipediaErr, clientErr error
	s.web, webErr = cfg.service()
	s.wikipedia, wikipediaErr = cfg.wikipedia()
	s.client, clientErr = cfg.client()
	if err := cmp.Or(webErr, wikipediaErr, clientErr); err != nil {
		return workers.Spec{}, err
	}
	s.reader = webpage.NewReader(s.client)
	spec := workers.Spec{
		Kind: "search",
		Description: "Finds sources for one subject or question, in its folders, on its site and by web search, and " +
			"picks the passages that a summarize task then judges. It gives no answer itself.",
		Tools: append([]workers.Tool{
			s.fetchTool(), s.folderTool(), s.pagesTool(), s.openTool(), s.wikipediaTool(), workers.AskPerson(),
		}, cfg.Tools...),
		Brakes: &forayv1.Brakes{
			Rounds: 15, Errors: 3, Time: durationpb.New(2 * time.Minute),
			Tools: map[string]int32{toolFetch: 60, toolWeb: 5, toolWikipedia: 5, toolFolder: 200, toolAsk: 1},
		},
		// Each aspect embeds a few hundred passages, which a local model is slow at.
		EmbeddingBrakes: &forayv1.Brakes{Tokens: 2_000_000, Time: durationpb.New(10 * time.Minute)},
		Prompts:         prompts,
		Appetite: workers.Appetite{
			InputTokens: 3000, OutputTokens: 150, InputTokensPerAspect: 700, OutputTokensPerAspect: 50, ToolCalls: 50,
			ModelOptional: true,
		},
		Run: s.runOrFind,
	}
	if s.web != nil {
		spec.Tools = append(spec.Tools, s.webTool())
	}
	if s.web != nil && s.web.Provider().Hosted {
		// Each aspect is then a model call of some seconds, with the results as its input.
		spec.Brakes.Time = durationpb.New(10 * time.Minute)
		spec.Brakes.Tokens = hostedSearchTokens
		spec.EmbeddingBrakes.Tokens += hostedSearchTokens
	}
	return spec, nil
}

func asStop(err error) (*workers.Stop, bool) { return errors.AsType[*workers.Stop](err) }

func asToolError(err error) (*workers.ToolError, bool) { return errors.AsType[*workers.ToolError](err) }

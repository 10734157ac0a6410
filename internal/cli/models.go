package cli

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const noModel = forayv1.NoModel

type modelSettings struct {
	model, smallModel, embeddingModel  string
	fallbackModels, prices, rates      []string
	baseURL, embeddingURL, temperature string
	window                             int
	prompted                           bool
	modelTimeout                       time.Duration
	// modelChosen tells an explicit --model none from the default.
	modelChosen bool
}

func (s *modelSettings) modelFlags(f *pflag.FlagSet) {
	f.StringVar(&s.model, "model", noModel, "the `model` that plans and writes: openai/NAME, anthropic/NAME or none")
	f.StringVar(&s.baseURL, "base-url", "", "`URL` of a compatible server, for the models of --model's provider")
	f.StringVar(&s.smallModel, "small-model", "", "the `model` that extracts and checks (default: --model)")
	f.StringArrayVar(&s.fallbackModels, "fallback-model", nil, "a `model` to try when one fails (repeatable)")
	f.StringVar(&s.embeddingModel, "embedding-model", "", "an OpenAI-compatible embedding `model`, as openai/NAME")
	f.StringVar(&s.embeddingURL, "embedding-url", "", "`URL` of the embedding server; its key is FORAY_EMBEDDING_KEY")
	f.StringArrayVar(&s.prices, "price", nil, "a `price` in dollars a million tokens: [MODEL=]INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] (repeatable)")
	f.StringArrayVar(&s.rates, "rate", nil, "a `rate` a minute for all workers together: PROVIDER=REQUESTS[,TOKENS], or MODEL=… for its server (repeatable)")
	f.IntVar(&s.window, "context-window", 0, "context size of the chat models, in `tokens`")
	f.BoolVar(&s.prompted, "prompted", false, "ask for tools and JSON by prompt, for a server that ignores the native forms")
	f.StringVar(&s.temperature, "temperature", "", "a `number` from 0 to 2 for OpenAI-compatible servers; 0 suits small local models (default: the server's)")
	f.DurationVar(&s.modelTimeout, "model-timeout", 5*time.Minute, "longest wait for one model call")
}

func providerOf(model string) string {
	provider, _, _ := strings.Cut(model, "/")
	return provider
}

// roles resolves the model settings. A provider's key goes to the provider, or
// to the --base-url given for it, and to no other server.
func (s *settings) roles() (workers.Roles, error) { return s.rolesWith("") }

// rolesWith is roles for a kind that names its own model, if own is not empty.
func (s *settings) rolesWith(own string) (roles workers.Roles, err error) {
	if s.window < 0 || s.modelTimeout <= 0 {
		return roles, fmt.Errorf("--context-window and --model-timeout must be positive")
	}
	if !s.modelChosen && s.embeddingModel == "" && s.baseURL != "" && len(s.kindFiles)+len(s.config.Kinds) == 0 {
		return roles, fmt.Errorf("--base-url needs a model (add --model openai/NAME)")
	}
	prices, err := s.parsePrices()
	if err != nil {
		return roles, err
	}
	rates, err := s.parseRates()
	if err != nil {
		return roles, err
	}
	var temperature *float64
	if s.temperature != "" {
		t, err := strconv.ParseFloat(s.temperature, 64)
		if err != nil {
			return roles, fmt.Errorf("--temperature %q is not a number from 0 to 2", s.temperature)
		}
		temperature = &t
	}
	main := providerOf(s.model)
	if s.model == noModel {
		main = "openai"
	}
	resolve := func(name string) workers.Model {
		if name == noModel || name == "" {
			return workers.Model{}
		}
		m := workers.Model{Name: name, Price: prices[name], Window: s.window, Prompted: s.prompted, Temperature: temperature, Timeout: s.modelTimeout}
		m.Key = os.Getenv(map[string]string{"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}[providerOf(name)])
		if name == s.embeddingModel && s.embeddingURL != "" {
			m.BaseURL, m.Key = s.embeddingURL, os.Getenv("FORAY_EMBEDDING_KEY")
		} else if providerOf(name) == main {
			m.BaseURL = s.baseURL
		}
		if c := s.config.Models[name]; c != nil {
			if c.BaseURL != "" || c.KeyEnv != "" {
				m.BaseURL, m.Key = cmp.Or(c.BaseURL, m.BaseURL), os.Getenv(c.KeyEnv)
			}
			m.Window, m.Prompted, m.Timeout = cmp.Or(int(c.Window), m.Window), m.Prompted || c.Prompted, cmp.Or(c.Timeout, m.Timeout)
		}
		m.Key = strings.TrimSpace(m.Key)
		rate := cmp.Or(rates[name], rates[providerOf(name)])
		m.RequestsPerMinute, m.TokensPerMinute = rate[0], rate[1]
		return m
	}
	roles = workers.Roles{Strong: resolve(s.model), Small: resolve(s.smallModel), Embedding: resolve(s.embeddingModel)}
	if own != "" { // the file chose it, so no other model is shown the kind's sources
		return workers.Roles{Strong: resolve(own)}, nil
	}
	for _, name := range s.fallbackModels {
		roles.Fallbacks = append(roles.Fallbacks, resolve(name))
	}
	return roles, nil
}

func (s *modelSettings) parsePrices() (map[string]*workers.Price, error) {
	prices := map[string]*workers.Price{}
	for _, arg := range s.prices {
		name, list := s.model, arg
		if at := strings.LastIndex(arg, "="); at >= 0 {
			name, list = strings.TrimSpace(arg[:at]), arg[at+1:]
		}
		p := &workers.Price{}
		fields, parts := []*float64{&p.Input, &p.Output, &p.CacheRead, &p.CacheWrite}, strings.Split(list, ",")
		ok := len(parts) <= len(fields) && (len(parts) >= 2 || name == s.embeddingModel) && strings.Contains(name, "/")
		for i := 0; ok && i < len(parts); i++ {
			var err error
			*fields[i], err = strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(parts[i]), "$"), 64)
			ok = err == nil && *fields[i] >= 0 && *fields[i] <= 1e6
		}
		if !ok {
			return nil, fmt.Errorf("--price %q is not a model's price (write dollars a million tokens, such as openai/NAME=0.25,2)", arg)
		}
		prices[name] = p
	}
	return prices, nil
}

// parseRates returns requests and tokens a minute, by provider or model.
func (s *modelSettings) parseRates() (map[string][2]int, error) {
	rates := map[string][2]int{}
	for _, arg := range s.rates {
		name, list, _ := strings.Cut(arg, "=")
		var rate [2]int
		parts := strings.Split(list, ",")
		ok := len(parts) <= len(rate) && (providerOf(name) == "openai" || providerOf(name) == "anthropic")
		for i := 0; ok && i < len(parts); i++ {
			var err error
			rate[i], err = strconv.Atoi(strings.TrimSpace(parts[i]))
			ok = err == nil && rate[i] >= 0
		}
		if !ok {
			return nil, fmt.Errorf("--rate %q is not a provider's rate (write requests and tokens a minute, such as openai=500,200000)", arg)
		}
		rates[name] = rate
	}
	return rates, nil
}

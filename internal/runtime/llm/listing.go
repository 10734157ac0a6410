package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/foray/foray/internal/domain/provider"
)

const (
	checkTimeout = 10 * time.Second
	// maxListPages ends a list that never does.
	maxListPages = 50
	// mostModelsNamed keeps a message to one line.
	mostModelsNamed = 8
	// probeTokens is the smallest output limit that Responses takes.
	probeTokens = 16
)

// Listing is a server's list of models. The zero value stands for no list, and
// says nothing for or against any model.
type Listing struct{ entries []entry }

type entry struct {
	// name has no provider in front.
	name string
	// shutdown is the announced day, or zero.
	shutdown time.Time
	gone     bool
}

// List asks for the server's list of models, which is free. It fails, with class
// Setup, only for a server that cannot be reached, hangs up or rejects the key.
// Any other failure, such as an outage, gives no list.
func (c *Client) List(ctx context.Context) (Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var list Listing
	path := "models"
	for range maxListPages {
		x := c.exchange(ctx, http.MethodGet, path, nil, maxReplyBytes)
		if x.err != nil || x.rejected() {
			return Listing{}, c.listFault(ctx, x)
		}
		page := gjson.ParseBytes(x.body)
		for _, item := range page.Get("data").Array() {
			// llama.cpp answers to any name, a wildcard stands for many, and
			// Azure lists models where requests name deployments.
			if item.Get("owned_by").Str == "llamacpp" || strings.Contains(item.Get("id").Str, "*") || c.atAzure() {
				return Listing{}, nil
			}
			list.entries = append(list.entries, readEntry(item))
		}
		if !page.Get("has_more").Bool() {
			return list, nil
		}
		path = "models?after_id=" + url.QueryEscape(page.Get("last_id").Str)
	}
	return Listing{}, nil
}

func readEntry(item gjson.Result) entry {
	e := entry{name: item.Get("id").Str}
	if day, err := time.Parse(time.DateOnly, item.Get("shutdown_date").Str); err == nil {
		e.shutdown = day
		e.gone = !day.After(time.Now())
	}
	// Anthropic's day may pass while the model still runs, so its lifecycle decides.
	if day, err := time.Parse(time.RFC3339, item.Get("retires_at").Str); err == nil {
		e.shutdown = day
	}
	e.gone = e.gone || item.Get("lifecycle").Str == "retired"
	return e
}

// listFault returns what a person must mend about a failed request for the list, or nil.
func (c *Client) listFault(ctx context.Context, x *exchange) error {
	if x.status == 0 && x.connected.Load() && ctx.Err() == nil { // such as a forwarded port with nothing behind it
		return c.errorf(Setup, "%s hung up without an answer (start the server, or correct the base URL)", c.base)
	}
	if x.status == 0 && !x.connected.Load() && !errors.Is(ctx.Err(), context.Canceled) {
		e := c.broken(x)
		e.Class = Setup
		return e
	}
	if f := readFault(x); x.status >= http.StatusBadRequest && (f.rejectsKey() || f.lacksWorkspace()) {
		return c.explain(f)
	}
	return nil
}

// find returns the entry for a model, given as PROVIDER/NAME. Of several that
// an alias may stand for, it prefers one that still runs.
func (l Listing) find(model string) (found entry, ok bool) {
	_, name, _ := strings.Cut(model, "/")
	for _, e := range l.entries {
		if e.name == name {
			return e, true
		}
		if stem(e.name) == stem(name) && (!ok || found.gone) {
			found = e
			ok = true
		}
	}
	return found, ok
}

// stem is a model's name without what lists add to it: Gemini's "models/",
// Ollama's ":latest", and a date.
func stem(name string) string {
	name = strings.TrimPrefix(name, "models/")
	name = strings.TrimSuffix(name, ":latest")
	name = strings.TrimSuffix(name, "-latest")
	return provider.Undated(name)
}

// Offers reports whether a model is listed and has not been shut down.
func (l Listing) Offers(model string) bool {
	e, listed := l.find(model)
	return listed && !e.gone
}

// Lacks reports whether there is a list, and a model is not in it.
func (l Listing) Lacks(model string) bool {
	_, listed := l.find(model)
	return !listed && len(l.entries) > 0
}

// Shutdown returns the day on which a model is to be shut down, or zero.
func (l Listing) Shutdown(model string) time.Time {
	e, _ := l.find(model)
	return e.shutdown
}

// Check spends nothing. It fails as List and Refuses do.
func (c *Client) Check(ctx context.Context) error {
	list, err := c.List(ctx)
	if err != nil {
		return err
	}
	return c.Refuses(list)
}

// Refuses returns an error if the list proves that the server lacks the model.
// A model that a compatible server merely leaves out passes, since a gateway
// may serve more than it lists: Probe settles that.
func (c *Client) Refuses(list Listing) error {
	e, _ := list.find(c.Model())
	switch lacks := list.Lacks(c.Model()); {
	case e.gone && !e.shutdown.IsZero():
		return c.missing(list, "it was shut down on "+e.shutdown.Format(time.DateOnly))
	case e.gone, lacks && provider.Retired(c.Model()):
		return c.missing(list, "it has been shut down")
	case lacks && c.atProvider():
		return c.missing(list, c.base.Host+" does not list it")
	}
	return nil
}

// ProbeRequest is the smallest request that every API takes.
func ProbeRequest() Request {
	return Request{Messages: []Message{{Role: User, Text: "Say OK."}}, MaxOutput: probeTokens}
}

// Probe makes the smallest call that there is, and returns an error only if the
// server says that it lacks the model.
func (c *Client) Probe(ctx context.Context, list Listing) (Usage, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, used, _ := c.Chat(ctx, ProbeRequest())
	if c.Gone() != nil {
		return used, c.missing(list, c.base.Host+" neither lists it nor answers for it")
	}
	return used, nil
}

// Gone returns the error of the latest call, if it said that the server lacks the model.
func (c *Client) Gone() error {
	if e := c.gone.Load(); e != nil {
		return e
	}
	return nil
}

func (c *Client) missing(list Listing, why string) *Error {
	e := c.errorf(Setup, "%s (%s)", why, c.alternatives(list))
	e.Missing = c.Model()
	return e
}

// alternatives names models to use in the place of one that the server lacks.
func (c *Client) alternatives(list Listing) string {
	if c.cfg.Instead != "" {
		return c.cfg.Instead
	}
	if short := c.provider.Name; provider.IsShort(short) {
		choice := provider.Choose(short, list.Offers)
		if list.Offers(choice.Strong) || len(list.entries) == 0 {
			names := slices.Compact([]string{choice.Strong, choice.Small})
			return fmt.Sprintf("write %s for its current models, %s", short, strings.Join(names, " and "))
		}
	}
	var names []string
	for _, e := range list.entries {
		if !e.gone {
			names = append(names, c.provider.Name+"/"+strings.TrimPrefix(e.name, "models/"))
		}
	}
	switch more := len(names) - mostModelsNamed; {
	case len(names) == 0:
		return "name a model that the server has"
	case more > 0:
		return fmt.Sprintf("it lists %s and %d more", c.quote(strings.Join(names[:mostModelsNamed], ", ")), more)
	}
	return "it lists " + c.quote(strings.Join(names, ", "))
}

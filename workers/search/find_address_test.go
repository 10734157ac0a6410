package search

import (
	"fmt"
	"testing"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/websearch"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAProposedAddressMustBeOnThePage(t *testing.T) {
	t.Parallel()
	p := &page.Page{
		URL:    "https://list.example/best",
		Blocks: []page.Block{{Text: "Cedar is at getcedar.example, and is new."}},
		Links:  []page.Link{{URL: "https://www.acme.example/pricing?utm_source=list"}},
	}
	for copied, want := range map[string]string{
		"acme.example/pricing":       "https://www.acme.example/pricing?utm_source=list",
		"https://acme.example":       "https://www.acme.example",
		"getcedar.example":           "https://getcedar.example",
		"https://acme.example/admin": "",
		"cedar.example":              "",
		"getcedar.ex":                "",
		"https://birch.example":      "",
		"file:///list.example":       "",
		"":                           "",
	} {
		if got := addressOn(p, copied); got != want {
			t.Errorf("%q is taken as %q, want %q", copied, got, want)
		}
	}
}

func TestANamesOwnDomainIsLookedAtFirst(t *testing.T) {
	t.Parallel()
	step := &forayv1.FindStep{Skip: []string{"https://acme.com"}}
	c := &confirmation{finder: &finder{step: step}, names: namesFor("Acme")}
	var got []string
	for _, u := range c.promising([]websearch.Hit{
		{URL: "https://lists.example/best", Title: "The ten best"},
		{URL: "https://reviews.example/acme", Title: "Acme reviews"},
		{URL: "https://reviews.example/acme/prices", Title: "Acme prices"},
		{URL: "https://shop.acme.com/jackets", Title: "Acme, a namesake that has been judged"},
		{URL: "https://getacme.example/blog/1", Title: "News"},
	}) {
		got = append(got, c.homeOf(u).String())
	}
	if want := "[https://getacme.example https://reviews.example/acme]"; fmt.Sprint(got) != want {
		t.Errorf("the pages to read are %s, want %s", got, want)
	}
}

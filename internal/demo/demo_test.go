package demo_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/demo"
	"github.com/foray/foray/internal/demo/demotest"
	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/source/extract"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

type visitor struct {
	t      *testing.T
	client *http.Client
}

func visit(t *testing.T, week int) visitor {
	t.Helper()
	sites, err := demo.Start(week)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sites.Close() })
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, sites.Resolve()[strings.TrimSuffix(addr, ":80")])
	}
	return visitor{t, &http.Client{Transport: &http.Transport{DialContext: dial}}}
}

func (v visitor) get(url, etag string) (status int, header http.Header, body string) {
	v.t.Helper()
	req, err := http.NewRequestWithContext(v.t.Context(), http.MethodGet, url, nil)
	if err != nil {
		v.t.Fatal(err)
	}
	req.Header.Set("If-None-Match", etag)
	resp, err := v.client.Do(req)
	if err != nil {
		v.t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return resp.StatusCode, resp.Header, string(data)
}

var location = regexp.MustCompile(`<loc>(.*?)</loc>`)

// pages reads every page of a site's sitemap; none if the site is down.
func (v visitor) pages(site string) (pages []*page.Page) {
	v.t.Helper()
	_, _, sitemap := v.get(site+"/sitemap.xml", "")
	for _, m := range location.FindAllStringSubmatch(sitemap, -1) {
		status, header, body := v.get(m[1], "")
		p, err := extract.Page(m[1], header.Get("Content-Type"), []byte(body))
		if err != nil || status != http.StatusOK || !strings.Contains(body, "is a fictional vendor") {
			v.t.Fatalf("%s: status %d, error %v, or no label as fictional", m[1], status, err)
		}
		pages = append(pages, p)
	}
	return pages
}

func TestSitesAgreeWithTheKey(t *testing.T) {
	t.Parallel()
	for week := 1; week <= 2; week++ {
		v := visit(t, week)
		texts, linked := map[string]string{}, map[string]bool{}
		for _, s := range demo.Study().Subjects {
			for _, p := range v.pages(s.Site) {
				texts[p.URL] = p.Text()
				for _, link := range p.Links {
					linked[link.URL] = true
				}
			}
		}
		for url := range texts {
			if !linked[url] {
				t.Errorf("week %d: nothing links to %s", week, url)
			}
		}
		for url := range linked {
			if texts[url] == "" && !strings.Contains(url, "/account/") {
				t.Errorf("week %d: the link to %s is dead", week, url)
			}
		}
		for _, a := range demotest.Answers(week) {
			if a.Down {
				if status, _, _ := v.get(a.URL, ""); status != http.StatusServiceUnavailable {
					t.Errorf("%s answers %d, want 503", a.URL, status)
				}
			} else if !strings.Contains(texts[a.URL], a.Quote) {
				t.Errorf("week %d: %s lacks %q", week, a.URL, a.Quote)
			}
		}
	}
}

// excerpts ranks each site's passages for each aspect, as a run without a model does.
func excerpts(t *testing.T, week int) (findings []*forayv1.Finding) {
	t.Helper()
	v := visit(t, week)
	for _, s := range demo.Study().Subjects {
		pages := v.pages(s.Site)
		index := passage.NewIndex(pages)
		for _, a := range demo.Study().Aspects {
			hits, err := index.Search(t.Context(), passage.Query{Question: a.Question, Limit: 3})
			if err != nil {
				t.Fatal(err)
			}
			f := &forayv1.Finding{Subject: s.Name, Aspect: a.Question, PagesRead: int32(len(pages))}
			switch {
			case len(pages) == 0:
				f.Status = forayv1.FindingStatus_FINDING_STATUS_BLOCKED
			case !passage.Relevant(hits):
				f.Status = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
			default:
				f.Status = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
				for _, hit := range hits {
					f.Evidence = append(f.Evidence, &forayv1.Evidence{Quote: hit.Text, Context: strings.Join(hit.Headings, " > ")})
				}
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// leadsWith reports whether the first passage is the key's sentence, or the card of the plan that is asked about.
func leadsWith(evidence []*forayv1.Evidence, a demotest.Answer) bool {
	if a.Quote == "" || len(evidence) == 0 {
		return a.Quote == "" && len(evidence) == 0
	}
	first := evidence[0].Quote
	return strings.Contains(first, a.Quote) || strings.HasPrefix(first, "Team\n"+a.Value+"\n")
}

func TestRankingAloneFindsTheAnswersAndThePlantedChanges(t *testing.T) {
	t.Parallel()
	weeks := [][]*forayv1.Finding{excerpts(t, 1), excerpts(t, 2)}
	for week, findings := range weeks {
		for i, a := range demotest.Answers(week + 1) {
			evidence := findings[i].Evidence
			if !a.Down && !leadsWith(evidence, a) {
				t.Errorf("week %d, %s, %s: got %v, want %q first", week+1, a.Subject, a.Aspect, evidence, a.Quote)
			}
		}
	}
	var got, want []string
	for _, c := range changes.Between(weeks[0], weeks[1]) {
		got = append(got, c.After.Subject+": "+c.After.Aspect)
	}
	for _, c := range demotest.Changes() {
		want = append(want, c.Subject+": "+c.Aspect)
	}
	if len(want) != 4 || !slices.Equal(got, want) {
		t.Errorf("changes are %q, want %q", got, want)
	}
}

func TestServing(t *testing.T) {
	t.Parallel()
	const url = "http://dayloom.example/tour"
	v := visit(t, 1)
	_, header, _ := v.get(url, "")
	if status, _, _ := v.get(url, header.Get("ETag")); status != http.StatusNotModified {
		t.Errorf("an unchanged page answers %d", status)
	}
	if status, _, _ := visit(t, 2).get(url, header.Get("ETag")); status != http.StatusOK {
		t.Errorf("a page with a new footer answers %d", status)
	}
	if status, _, _ := v.get("http://cadencia.example/docs/sso", ""); status != http.StatusNotFound {
		t.Errorf("next week's page answers %d", status)
	}
	_, _, robots := v.get("http://dayloom.example/robots.txt", "")
	if !strings.Contains(robots, "Sitemap: http://dayloom.example/") {
		t.Errorf("robots.txt is %q", robots)
	}
	if _, err := demo.Start(demo.Weeks + 1); err == nil {
		t.Error("a week past the last started")
	}
}

func TestStudyIsNormal(t *testing.T) {
	t.Parallel()
	s := demo.Study()
	if notices, err := study.Normalize(s); err != nil || len(notices) > 0 || !proto.Equal(s, demo.Study()) {
		t.Errorf("Normalize gave %v, %q, %v", s, notices, err)
	}
}

package demo

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// files holds sites/weekN/NAME/: a vendor's layout.tmpl, and its pages, each of
// which opens with its title on a line. A later week replaces or adds pages.
//
//go:embed sites
var files embed.FS

// Sites serves every vendor from one loopback listener, by Host header.
type Sites struct {
	hosts   map[string]map[string][]byte // bodies by host and path
	down    string
	addr    string
	server  *http.Server
	stopped chan struct{}
}

// Start serves the sites as they are in a week from 1 to Weeks. The caller must Close them.
func Start(week int) (*Sites, error) {
	if week < 1 || week > len(weeks) {
		return nil, fmt.Errorf("the demo has no week %d: use 1 to %d", week, Weeks)
	}
	s := &Sites{hosts: map[string]map[string][]byte{}, down: weeks[week-1].down, stopped: make(chan struct{})}
	for _, subject := range Study().Subjects {
		host := strings.TrimPrefix(subject.Site, "http://")
		pages, err := build(subject.Name, host, week)
		if err != nil {
			return nil, fmt.Errorf("build the demo site %s: %w", host, err)
		}
		s.hosts[host] = pages
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the demo sites on loopback: %w", err)
	}
	s.addr = listener.Addr().String()
	s.server = &http.Server{Handler: s.Handler(), ReadHeaderTimeout: 10 * time.Second}
	go func() {
		defer close(s.stopped)
		_ = s.server.Serve(listener) // a failure shows in the run, as unreachable sites
	}()
	return s, nil
}

// Resolve maps each vendor's host name to the listener's address.
func (s *Sites) Resolve() map[string]string {
	addrs := map[string]string{}
	for host := range s.hosts {
		addrs[host] = s.addr
	}
	return addrs
}

// Close stops the listener and drops its connections.
func (s *Sites) Close() error {
	err := s.server.Close()
	<-s.stopped
	return err
}

// Handler is what the listener serves.
func (s *Sites) Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := strings.Cut(strings.ToLower(r.Host), ":")
		if s.down != "" && host == s.down {
			http.Error(w, "This fictional site is down for maintenance.", http.StatusServiceUnavailable)
			return
		}
		body, ok := s.hosts[host][r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(body)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	})
}

// build renders one vendor's site, by path.
func build(name, host string, week int) (map[string][]byte, error) {
	vendor := strings.ToLower(name)
	layout, err := template.ParseFS(files, "sites/week1/"+vendor+"/layout.tmpl", "sites/common.tmpl")
	if err != nil {
		return nil, err
	}
	sources, err := sourcesOf(vendor, week)
	if err != nil {
		return nil, err
	}
	pages := map[string][]byte{}
	for route, source := range sources {
		title, body, _ := strings.Cut(source, "\n")
		var page bytes.Buffer
		if err := layout.Execute(&page, map[string]any{
			"Name": name, "Title": title, "Body": template.HTML(body), "Updated": weeks[week-1].updated,
		}); err != nil {
			return nil, err
		}
		pages[route] = page.Bytes()
	}
	sitemap := `<?xml version="1.0" encoding="UTF-8"?>` + "\n" +
		`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + "\n"
	for _, p := range slices.Sorted(maps.Keys(pages)) {
		sitemap += "<url><loc>http://" + host + p + "</loc></url>\n"
	}
	pages["/sitemap.xml"] = []byte(sitemap + "</urlset>\n")
	pages["/robots.txt"] = []byte("User-agent: *\nDisallow: /account/\n\nSitemap: http://" + host + "/sitemap.xml\n")
	return pages, nil
}

// sourcesOf returns a vendor's pages without their layout, by path.
func sourcesOf(vendor string, week int) (map[string]string, error) {
	sources := map[string]string{}
	for n := 1; n <= week; n++ {
		names, err := fs.Glob(files, fmt.Sprintf("sites/week%d/%s/*.html", n, vendor))
		if err != nil {
			return nil, err
		}
		for _, file := range names {
			source, err := files.ReadFile(file)
			if err != nil {
				return nil, err
			}
			sources[route(file)] = string(source)
		}
		for _, e := range weeks[n-1].edits {
			if e.vendor != vendor {
				continue
			}
			if !strings.Contains(sources[e.path], e.before) {
				return nil, fmt.Errorf("in week %d, %s lacks %q", n, e.path, e.before)
			}
			sources[e.path] = strings.ReplaceAll(sources[e.path], e.before, e.after)
		}
	}
	return sources, nil
}

// route maps index.html to "/", and docs.setup.html to "/docs/setup".
func route(file string) string {
	name := strings.TrimSuffix(path.Base(file), ".html")
	if name == "index" {
		return "/"
	}
	return "/" + strings.ReplaceAll(name, ".", "/")
}

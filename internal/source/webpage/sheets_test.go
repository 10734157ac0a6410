package webpage_test

import (
	"net/url"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/internal/runtime/headroom"
)

// It takes every core of the process, so it is not parallel.
func TestAWaitForACoreLeavesNoSheetUnread(t *testing.T) {
	const timeout = 1500 * time.Millisecond
	s := newSite(t, map[string]string{"/": linking("/a.css"), "/a.css": `@import "b.css";`, "/b.css": strike})
	s.reader.SetSheetsTimeout(timeout)
	var others sync.WaitGroup
	defer others.Wait()
	// The last of these gets the core that the page gives up while it fetches its first sheet.
	takeCores := sync.OnceFunc(func() {
		for range runtime.GOMAXPROCS(0) + 1 {
			others.Go(func() { _ = headroom.Process().Parse(t.Context(), 0, func() { time.Sleep(timeout) }) })
		}
	})
	got := s.read(t, func(u *url.URL) error {
		if u.Path == "/a.css" {
			takeCores()
		}
		return nil
	})
	if len(got.Page.Unstyled) > 0 || s.requests("/b.css") != 1 {
		t.Errorf("the page was read without %v", got.Page.Unstyled)
	}
}

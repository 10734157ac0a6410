package fetch

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/runtime/headroom"
)

func TestALargeBodyWaitsForRoomAndASmallOneDoesNot(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("0123456789", smallBytes/8)
	room := headroom.New(1 << 20)
	other := room.Download()
	if !other.Try(1 << 20) {
		t.Fatal("an empty room is full")
	}
	var asked atomic.Int32
	s := newSite(t, routes{"/small": serve("small"), "/large": func(w http.ResponseWriter, r *http.Request) {
		first := asked.Add(1) == 1
		_, _ = w.Write([]byte(large))
		if first {
			// The room comes free only once the client has hung up for want of it.
			<-r.Context().Done()
			other.Release()
		}
	}})
	c := newClient(t, Config{AllowPrivate: true})
	res, err := c.Get(t.Context(), Request{URL: s.URL + "/small", Room: room.Download()})
	wantBody(t, res, err, "small")
	res, err = c.Get(t.Context(), Request{URL: s.URL + "/large", Room: room.Download()})
	if err != nil || string(res.Body) != large {
		t.Fatalf("got %d bytes and %v, want %d", len(res.Body), err, len(large))
	}
	if room.Download().Try(1) {
		t.Error("the body holds no room")
	}
}

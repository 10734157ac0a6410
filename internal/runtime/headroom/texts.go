package headroom

import (
	"context"
	"slices"
	"sync"
)

// texts counts what tasks hold until they end. A task cannot give back a part, so when the share
// is used up the oldest goes on, and the others wait for it.
type texts struct {
	size int64

	mu      sync.Mutex
	used    int64
	holders []*Holder
	// released is closed when a holder next gives its bytes back.
	released chan struct{}
}

// Holder is one task's part of the room for text. It is safe for concurrent use.
type Holder struct {
	texts *texts
	// held is guarded by texts.mu.
	held int64
}

// Holder returns one that holds nothing yet.
func (r *Room) Holder() *Holder {
	h := &Holder{texts: &r.texts}
	r.texts.mu.Lock()
	defer r.texts.mu.Unlock()
	r.texts.holders = append(r.texts.holders, h)
	return h
}

// Wait returns when the task may read more, or ctx has ended. It reports whether it had to wait.
func (h *Holder) Wait(ctx context.Context) (waited bool) {
	t := h.texts
	for ctx.Err() == nil {
		t.mu.Lock()
		free := t.used < t.size || slices.Index(t.holders, h) <= 0
		if t.released == nil {
			t.released = make(chan struct{})
		}
		released := t.released
		t.mu.Unlock()
		if free {
			break
		}
		waited = true
		select {
		case <-released:
		case <-ctx.Done():
		}
	}
	return waited
}

// Add counts bytes that the task now holds.
func (h *Holder) Add(bytes int64) {
	h.texts.mu.Lock()
	defer h.texts.mu.Unlock()
	h.held += bytes
	h.texts.used += bytes
}

// Release ends the task's part. Add must not be called after it.
func (h *Holder) Release() {
	t := h.texts
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used -= h.held
	t.holders = slices.DeleteFunc(t.holders, func(other *Holder) bool { return other == h })
	if t.released != nil {
		close(t.released)
		t.released = nil
	}
}

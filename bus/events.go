package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
)

// events passes what happens to the connection to those who care. A refused
// publication is named by its subject.
type events struct {
	mu       sync.Mutex
	watchers map[*func()]string
}

const (
	reconnection = "reconnection"
	// creation is that of a stream, which may be one of many that were wiped.
	creation = "creation"
)

// on calls f, which must not block, at each event of that name until stop is called.
func (e *events) on(name string, f func()) (stop func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.watchers == nil {
		e.watchers = map[*func()]string{}
	}
	e.watchers[&f] = name
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.watchers, &f)
	}
}

// fire reports whether anyone was watching.
func (e *events) fire(name string) (heard bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for f, watched := range e.watchers {
		if watched == name {
			(*f)()
			heard = true
		}
	}
	return heard
}

var errDenied = errors.New("this user may not publish")

// ask makes a request on subject. The server refuses one out of band, and
// without this the request would only time out.
func (b *Bus) ask(ctx context.Context, subject string, request func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer b.events.on(subject, func() { cancel(errDenied) })()
	err := request(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errDenied) {
		return fmt.Errorf("%w to %s", errDenied, subject)
	}
	return err
}

func (b *Bus) serverError(err error) {
	if _, rest, ok := strings.Cut(err.Error(), "for Publish to "); ok && errors.Is(err, nats.ErrPermissionViolation) {
		if subject, bad := strconv.Unquote(rest); bad == nil && b.events.fire(subject) {
			return
		}
	}
	b.cfg.Logger.Warn("NATS reported an error", "error", err)
}

// wakeOn returns a channel that is ready after any of the named events.
func (e *events) wakeOn(names ...string) (wake <-chan struct{}, stop func()) {
	ch := make(chan struct{}, 1)
	var stops []func()
	for _, name := range names {
		stops = append(stops, e.on(name, func() {
			select {
			case ch <- struct{}{}:
			default:
			}
		}))
	}
	return ch, func() {
		for _, stop := range stops {
			stop()
		}
	}
}

// Package mailbox reads e-mail over IMAP. A message to a saved study's secret
// address starts it, and a reply to a notice answers its wait.
package mailbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/config/team"
	"github.com/foray/foray/internal/runtime/sleep"
	"github.com/foray/foray/internal/service"
)

const (
	// maxMessageBytes is how much of a message is read. Its text comes before its attachments.
	maxMessageBytes = 512 << 10
	// lookBack is how long a message still counts after a person has marked it as read.
	lookBack    = 7 * 24 * time.Hour
	lookTimeout = 2 * time.Minute
)

// Reader reads one mailbox. Every replica may: the pool's log, not a flag, says what has been done.
type Reader struct {
	// API is the service of this process.
	API      service.Client
	Accounts *service.Accounts
	// Team must have a Mailbox.
	Team     team.Config
	Password string
	Key      team.ReplyKey
	// Notified are the destinations whose notices can be answered. They also carry the receipts.
	Notified []*destination.Destination
	Logger   *slog.Logger

	// done holds the messages that this process need not fetch again, by their UIDs under validity.
	done     map[imap.UID]bool
	validity uint32
}

// Run looks at the mailbox until ctx ends.
func (r *Reader) Run(ctx context.Context) {
	const warnEvery = 10 * time.Minute
	var warned time.Time
	for {
		switch err := r.look(ctx); {
		case ctx.Err() != nil:
		case err != nil && time.Since(warned) > warnEvery:
			r.Logger.Warn("cannot read the mailbox; will try again", "server", r.Team.Mailbox.Server, "error", err)
			warned = time.Now()
		case err == nil && !warned.IsZero():
			r.Logger.Info("the mailbox can be read again")
			warned = time.Time{}
		}
		if sleep.For(ctx, r.Team.Mailbox.Every) != nil {
			return
		}
	}
}

// look handles the messages that are new. One that fails is left for the next look, and holds up no other.
func (r *Reader) look(ctx context.Context) (faults error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	c, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	uids, err := r.unhandled(c)
	if err != nil {
		return err
	}
	for _, uid := range uids {
		if err := r.take(ctx, c, uid); err != nil {
			faults = fmt.Errorf("message %d: %w", uid, err)
		}
	}
	_ = c.Logout().Wait() // all is done
	return faults
}

// connect logs in. The connection is closed when ctx ends.
func (r *Reader) connect(ctx context.Context) (c *imapclient.Client, _ error) {
	box := r.Team.Mailbox
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", box.Server)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	host, _, _ := net.SplitHostPort(box.Server)
	secure := &tls.Config{ServerName: host}
	switch box.TLS {
	case destination.ImplicitTLS:
		inner := tls.Client(conn, secure)
		if err := inner.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		c = imapclient.New(inner, nil)
	case destination.StartTLS:
		c, err = imapclient.NewStartTLS(conn, &imapclient.Options{TLSConfig: secure})
		if err != nil {
			return nil, fmt.Errorf("start TLS: %w", err)
		}
	default:
		c = imapclient.New(conn, nil)
	}
	if err := c.Login(box.User, r.Password).Wait(); err != nil {
		_ = c.Close()
		return nil, fmt.Errorf("log in as %s: %w", box.User, err)
	}
	return c, nil
}

// unhandled opens the folder, and returns the messages to look at, the oldest first.
func (r *Reader) unhandled(c *imapclient.Client) ([]imap.UID, error) {
	folder, err := c.Select(r.Team.Mailbox.Folder, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("open the folder %s: %w", r.Team.Mailbox.Folder, err)
	}
	if r.done == nil || folder.UIDValidity != r.validity {
		r.done = map[imap.UID]bool{}
		r.validity = folder.UIDValidity
	}
	unread := imap.SearchCriteria{NotFlag: []imap.Flag{imap.FlagSeen}}
	recent := imap.SearchCriteria{Since: time.Now().Add(-lookBack)}
	found, err := c.UIDSearch(&imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{unread, recent}}}, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	uids := slices.Sorted(slices.Values(found.AllUIDs()))
	maps.DeleteFunc(r.done, func(uid imap.UID, _ bool) bool {
		_, listed := slices.BinarySearch(uids, uid)
		return !listed
	})
	return slices.DeleteFunc(uids, func(uid imap.UID) bool { return r.done[uid] }), nil
}

func (r *Reader) take(ctx context.Context, c *imapclient.Client, uid imap.UID) error {
	start := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: maxMessageBytes}}
	fetched, err := c.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{start}}).
		Collect()
	if err != nil {
		return err
	}
	// Another client's change of flags comes as a message without a body.
	i := slices.IndexFunc(fetched, func(m *imapclient.FetchMessageBuffer) bool { return len(m.BodySection) > 0 })
	if i < 0 {
		return errors.New("it has gone")
	}
	ours, err := r.handle(ctx, fetched[i].BodySection[0].Bytes)
	if err != nil {
		return err
	}
	r.done[uid] = true
	if !ours { // it stays unread, for a person to find
		return nil
	}
	seen := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagSeen}}
	return c.Store(imap.UIDSetNum(uid), seen, nil).Close()
}

// Package slack takes a Slack app's command and the presses of its buttons.
package slack

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/config/team"
	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Route is the app's request URL, for its command and for interactivity.
const Route = "POST /v1/slack"

const (
	via = "slack"
	// maxBodyBytes holds a press, which comes with its whole message, form-encoded.
	maxBodyBytes = 512 << 10
	maxAge       = 5 * time.Minute
	readTimeout  = 15 * time.Second
	// ackWithin leaves time for the way back, since Slack gives up after three seconds.
	ackWithin   = 2 * time.Second
	workTimeout = time.Minute
)

// Handler serves Route.
type Handler struct {
	// API is the service of this process.
	API      service.Client
	Accounts *service.Accounts
	// Team must have Slack.
	Team          team.Config
	SigningSecret string
	// PublicURL is the web page's, or empty.
	PublicURL string
	// Origins are where a response may go besides Slack's own, such as https://chat.example.com.
	Origins []string
	Logger  *slog.Logger
}

// request is what a command and a press have in common.
type request struct {
	// organisation is the Enterprise Grid that the workspace is part of, if any.
	workspace, organisation string
	user, responseURL       string
	// key is the same each time that the request arrives.
	key string
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Anyone may get this far, so the body is bounded in size and in time.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, "the body is too large, or did not arrive whole", http.StatusRequestEntityTooLarge)
		return
	}
	_ = control.SetReadDeadline(time.Time{})
	form, malformed := url.ParseQuery(string(body))
	if form.Get("ssl_check") == "1" { // Slack's probe of the certificate
		return
	}
	if err := h.verify(r.Header, body, time.Now()); err != nil {
		h.Logger.Debug("refused a request as Slack's", "why", err)
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	var p press
	switch {
	case malformed == nil && form.Has("command"):
		req := request{
			workspace: form.Get("team_id"), organisation: form.Get("enterprise_id"),
			user: form.Get("user_id"), responseURL: form.Get("response_url"), key: keyOf(form.Get("trigger_id"), body),
		}
		h.answer(w, r, req, true, func(ctx context.Context) *response {
			return h.command(ctx, req, form.Get("command"), blockkit.Typed(form.Get("text")))
		})
	case malformed == nil && json.Unmarshal([]byte(form.Get("payload")), &p) == nil:
		req := request{
			workspace: p.workspace(), organisation: p.Enterprise.ID,
			user: p.User.ID, responseURL: p.ResponseURL, key: keyOf(p.TriggerID, body),
		}
		h.answer(w, r, req, false, func(ctx context.Context) *response { return h.press(ctx, req, p) })
	default:
		http.Error(w, "the body is neither a command nor an interaction", http.StatusBadRequest)
	}
}

// verify returns why a request is not Slack's, or not fresh.
func (h Handler) verify(header http.Header, body []byte, now time.Time) error {
	stamp := header.Get("X-Slack-Request-Timestamp")
	mac := hmac.New(sha256.New, []byte(h.SigningSecret))
	fmt.Fprintf(mac, "v0:%s:%s", stamp, body)
	if !hmac.Equal([]byte(header.Get("X-Slack-Signature")), fmt.Appendf(nil, "v0=%x", mac.Sum(nil))) {
		return errors.New("the signature is missing or wrong (check the app's signing secret)")
	}
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > maxAge {
		return errors.New("the timestamp is more than five minutes from the server's time")
	}
	return nil
}

func keyOf(triggerID string, body []byte) string {
	if triggerID != "" {
		body = []byte(triggerID)
	}
	return fmt.Sprintf("slack-%.12x", sha256.Sum256(body))
}

// answer does the work, which may have nothing to say, and acknowledges in time. Only a
// command's response may ride on the acknowledgement. Any other goes to the response URL.
func (h Handler) answer(
	w http.ResponseWriter, r *http.Request, req request, mayRide bool, work func(context.Context) *response,
) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), workTimeout)
	defer cancel()
	if ours := h.Team.Slack.Workspace; req.workspace != ours && req.organisation != ours {
		h.Logger.Warn("refused a request from another Slack workspace", "workspace", req.workspace)
		http.Error(w, "this server belongs to another workspace", http.StatusForbidden)
		return
	}
	var res *response
	done := make(chan struct{})
	go func() {
		defer close(done)
		res = work(ctx)
	}()
	select {
	case <-done:
		if mayRide && res != nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(res)
			return
		}
	case <-time.After(ackWithin):
	}
	// The handler goes on, so that a shutdown waits for it. Its connection cannot take another request meanwhile.
	w.Header().Set("Content-Length", "0")
	w.Header().Set("Connection", "close")
	_ = http.NewResponseController(w).Flush()
	<-done
	if res == nil {
		return
	}
	if err := h.respond(context.WithoutCancel(ctx), req.responseURL, res); err != nil {
		h.Logger.Warn("cannot tell a Slack user what came of their request", "slack_user", req.user, "error", err)
	}
}

// as returns the context in which the service acts for a Slack user.
func (h Handler) as(ctx context.Context, user string) (context.Context, error) {
	name := h.Team.NameInSlack(user)
	if name == "" {
		return nil, connect.NewError(connect.CodePermissionDenied, fmt.Errorf(
			"foray does not know you (ask whoever runs it to add your Slack ID, %.30s, under people)", user))
	}
	caller, err := h.Accounts.Named(ctx, name, via)
	return service.As(ctx, caller), err
}

// once does what a request asks as its user, unless it has been done, and words the outcome.
func (h Handler) once(
	ctx context.Context, req request, in *forayv1.Inbound,
	do func(context.Context) (runID string, err error), done func(runID string) *response,
) *response {
	in.Key = req.key
	in.Via = via
	in.User = h.Team.NameInSlack(req.user)
	if in.User == "" {
		in.User = fmt.Sprintf("slack:%.30s", req.user)
	}
	outcome, err := h.Accounts.Once(ctx, in, func(*forayv1.Inbound) (string, error) {
		ctx, err := h.as(ctx, req.user)
		if err != nil {
			return "", err
		}
		return do(ctx)
	})
	switch {
	case err != nil:
		h.Logger.Warn("a Slack request failed", "user", in.User, "error", err)
		return private("Foray could not confirm that, so look on its page before you try again: " +
			blockkit.Escape(display.Clip(err.Error(), 300)))
	case outcome.Repeated:
		return nil
	case outcome.Refusal != "":
		return refusal(outcome.Refusal)
	}
	return done(outcome.RunID)
}

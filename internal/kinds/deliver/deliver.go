// Package deliver is the kind of task that sends a run's report, changes, waits
// or alerts to one of the operator's destinations.
//
// A task makes two calls. The first writes the message, and the second sends
// it. A review is bound to exact arguments, while the run that a task is given
// differs between attempts; the journal keeps the first draft for all of them.
package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	composeTool = "compose_message"
	// codeRefused marks a send that failed for good.
	codeRefused = "refused"

	// A try has its own time limit, well within the tool's: only the sender can
	// tell whether a silent receiver may have the message.
	tryTimeout  = time.Minute
	sendTimeout = 8 * time.Minute
	tries       = 6
)

// channel is how one destination is written to.
type channel struct {
	// to says where messages go, without any secret.
	to string
	// howToCheck says where to look for a message that may have arrived. It is
	// empty if the receiver can drop a repeat.
	howToCheck string
	// answers says that its notices of waits can be answered.
	answers bool
	send    workers.Tool
	// draft returns the arguments of send.
	draft func(context.Context, *message) (any, error)
}

// sent is the result of a send.
type sent struct {
	ActionID string `json:"action_id"`
	// Refused lists the recipients that a mail server would not take.
	Refused []string `json:"refused,omitempty"`
	// Missed lists the mails about single waits that did not go out.
	Missed []string `json:"missed,omitempty"`
}

// composition is the argument of compose. It holds To so that a destination
// that has moved gets a new draft, and a new review.
type composition struct {
	Destination string `json:"destination"`
	To          string `json:"to"`
}

func newChannel(d *destination.Destination, replyTo destination.ReplyAddress) channel {
	switch d.Type {
	case destination.Slack:
		return slack(d)
	case destination.Email:
		return email(d, replyTo)
	}
	return webhook(d)
}

type sender struct {
	channels  map[string]channel
	publicURL string
}

// New returns the kind that sends to resolved destinations. Give its worker their Secrets.
func New(cfg destination.DeliveryConfig) workers.Spec {
	s := sender{map[string]channel{}, cfg.PublicURL}
	compose := workers.NewTool(composeTool, "Write the message, and return the name of its blob.", s.compose)
	compose.Free = true
	compose.Timeout = 5 * time.Minute
	spec := workers.Spec{
		Kind: plan.KindDeliver, Description: "Sends a report or a notice to one of the operator's destinations.",
		Tools: []workers.Tool{compose}, Appetite: workers.Appetite{ModelOptional: true}, Run: s.run,
	}
	for _, d := range cfg.Destinations {
		c := newChannel(d, cfg.ReplyAddress)
		c.answers = d.Answers
		c.send.Review = !d.Trusted
		c.send.Once = c.howToCheck != ""
		c.send.Free = true
		c.send.Tries = tries
		c.send.Timeout = sendTimeout
		s.channels[d.Name] = c
		spec.Tools = append(spec.Tools, c.send)
	}
	return spec
}

func sendTool[In any](d *destination.Destination, send func(context.Context, In) (sent, error)) workers.Tool {
	description := "Send a message to " + d.Name + "."
	return workers.NewTool("send_"+d.Name, description, func(ctx context.Context, in In) (sent, error) {
		ctx, cancel := context.WithTimeout(ctx, tryTimeout)
		defer cancel()
		return send(ctx, in)
	})
}

// Secrets lists what must never be shown of the destinations.
func Secrets(cfg destination.DeliveryConfig) (secrets []string) {
	for _, d := range cfg.Destinations {
		secrets = append(secrets, d.Secret, strings.TrimPrefix(d.Secret, "whsec_"))
		// A bare origin is no secret, and masking it would harm every link to that site.
		if u, err := url.Parse(d.URL); err == nil && (len(u.RequestURI()) > 1 || u.User != nil) {
			password, _ := u.User.Password()
			secrets = append(secrets, d.URL, password)
		}
	}
	return secrets
}

func (s sender) run(ctx context.Context, t *workers.Task) (workers.Result, error) {
	name := t.Brief.GetOutgoing().GetSend().GetDestination()
	c, known := s.channels[name]
	if !known {
		const text = "this process has no destination %q: give it the settings file (--config) that lists it"
		return workers.Result{}, workers.Permanent(fmt.Errorf(text, name))
	}
	blob, err := workers.Call[string](ctx, t, composeTool, composition{name, c.to})
	if err != nil {
		return workers.Result{}, taskError(err)
	}
	args, err := t.Load(ctx, blob)
	if err != nil {
		return workers.Result{}, fmt.Errorf("load the message: %w", err)
	}
	done, err := workers.Call[sent](ctx, t, c.send.Name, json.RawMessage(args))
	if mayHaveArrived(err) {
		err = fmt.Errorf("%s to see whether the message arrived: %w", c.howToCheck, err)
	}
	if len(done.Refused) > 0 {
		const text = "The mail server of %s refused %s. The other recipients got the message."
		t.Notice(fmt.Sprintf(text, name, strings.Join(done.Refused, ", ")))
	}
	if len(done.Missed) > 0 {
		missed := display.Clip(strings.Join(done.Missed, "; "), 1000)
		t.Notice(fmt.Sprintf("Some notices to %s did not go out: %s", name, missed))
	}
	return workers.Result{Text: done.ActionID}, taskError(err)
}

// compose returns a blob's name, not the draft: the gate masks results by their
// keys, and would take the site of a subject named 1Password for a secret.
func (s sender) compose(ctx context.Context, c composition) (string, error) {
	t := workers.TaskOf(ctx)
	m := &message{out: proto.CloneOf(t.Brief.Outgoing), run: &forayv1.Run{}, publicURL: s.publicURL}
	if err := proto.Unmarshal(m.out.Run, m.run); err != nil {
		return "", refused("cannot read the run: %v", err)
	}
	if s.channels[c.Destination].answers {
		m.answerable = m.scrubWithCards(t.Mask)
	} else {
		m.scrub(t.Mask)
	}
	draft, err := s.channels[c.Destination].draft(ctx, m)
	if err != nil {
		return "", err
	}
	args, err := json.Marshal(draft)
	if err != nil {
		return "", err
	}
	return t.Store(ctx, args)
}

// taskError turns the error of a call into that of the task.
func taskError(err error) error {
	if stop, ok := errors.AsType[*workers.Stop](err); ok { // the kit would take a Stop for success
		return fmt.Errorf("the message was not sent: %s", stop.Error())
	}
	if failed, ok := errors.AsType[*workers.ToolError](err); ok && failed.Code == codeRefused {
		return workers.Permanent(err)
	}
	return err
}

// transient is the error of a send that is safe to repeat, and may then work.
func transient(format string, args ...any) error {
	return &workers.ToolError{Code: "unavailable", Why: fmt.Sprintf(format, args...), Transient: true}
}

func refused(format string, args ...any) error {
	return &workers.ToolError{Code: codeRefused, Why: fmt.Sprintf(format, args...)}
}

// unknownOutcome is the error of a send that may have arrived, at a receiver that cannot tell a repeat.
func unknownOutcome(cause error) error {
	why := fmt.Sprintf("it may have, so it is not sent again (%v)", cause)
	return &workers.ToolError{Code: forayv1.CodeUnknownOutcome, Why: why}
}

// mayHaveArrived reports whether a send's outcome is unknown.
func mayHaveArrived(err error) bool {
	failed, ok := errors.AsType[*workers.ToolError](err)
	return ok && failed.Code == forayv1.CodeUnknownOutcome
}

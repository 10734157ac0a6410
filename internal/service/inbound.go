package service

import (
	"context"
	"crypto/rand"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/engine/people"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxDetail bounds what the log keeps of a request's words.
const maxDetail = 300

// Outcome is what came of a request by Slack or e-mail.
type Outcome struct {
	// RunID is the run that it started or changed, and Refusal why it did neither.
	RunID, Refusal string
	// Repeated says that another arrival of it has this outcome to report.
	Repeated bool
}

// Once handles a request that may arrive again, at any replica, and puts it in the audit. do is given
// the request as it first arrived. It may be called for two arrivals, so it must pass the request's key on as
// its idempotency key. A refusal is final. After any other error, the next arrival tries again.
func (a *Accounts) Once(
	ctx context.Context, in *forayv1.Inbound, do func(first *forayv1.Inbound) (runID string, err error),
) (Outcome, error) {
	in.Detail = cut.Line(strings.ToValidUTF8(in.Detail, "\ufffd"), maxDetail)
	var handled *forayv1.AccessEvent_Handled
	first := in
	_, err := a.log().Update(ctx, func(s *people.State) (*forayv1.AccessEvent, error) {
		if known := s.Inbound(in.Key); known != nil {
			first = known.Inbound
			handled = known.Outcome
			return nil, nil
		}
		return &forayv1.AccessEvent{Event: &forayv1.AccessEvent_Received{Received: in}}, nil
	})
	if err != nil || handled != nil {
		return Outcome{RunID: handled.GetRunId(), Refusal: handled.GetError(), Repeated: true}, a.coded(err)
	}
	handled = &forayv1.AccessEvent_Handled{Key: in.Key}
	handled.RunId, err = do(first)
	if err != nil && !Refused(err) {
		return Outcome{}, err
	}
	if err != nil {
		handled.Error = readable(err).Error()
	}
	recorded, err := a.log().Update(ctx, func(s *people.State) (*forayv1.AccessEvent, error) {
		if known := s.Inbound(in.Key); known != nil && known.Outcome != nil {
			handled = known.Outcome
			return nil, nil
		}
		return &forayv1.AccessEvent{Event: &forayv1.AccessEvent_Handled_{Handled: handled}}, nil
	})
	return Outcome{RunID: handled.RunId, Refusal: handled.Error, Repeated: !recorded}, a.coded(err)
}

// StudyAt returns the name of the saved study whose e-mail address has a tag, or "".
func (a *Accounts) StudyAt(ctx context.Context, tag string) (string, error) {
	name, err := a.ops.engine.StudyAt(ctx, tag)
	return name, a.coded(err)
}

func (s *operations) SetStudyAddress(
	ctx context.Context, req *forayv1.SetStudyAddressRequest,
) (*forayv1.SetStudyAddressResponse, error) {
	res := &forayv1.SetStudyAddressResponse{}
	var tag string
	if !req.Off {
		if s.cfg.Address == nil {
			return nil, errorf(connect.CodeInvalidArgument,
				"no mailbox is read, so a study can have no address (add mailbox to the settings file)")
		}
		tag = strings.ToLower(rand.Text()) // mail servers may change the case
		res.Address = s.cfg.Address(tag)
	}
	c := callerOf(ctx)
	return res, s.engine.SetStudyAddress(ctx, req.Name, tag, c.Name, c.mayChange)
}

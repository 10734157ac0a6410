package people

import (
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Audit returns a record of each event of the log, the oldest first.
func (l *Log) Audit(ctx context.Context) (records []*forayv1.AuditRecord, err error) {
	received := map[string]*forayv1.Inbound{}
	_, err = store.Events(ctx, l.store, l.name, func(at time.Time, e *forayv1.Event) {
		if in := e.GetAccess().GetReceived(); in != nil {
			received[in.Key] = in
		}
		if r := record(e.GetAccess(), received); r != nil {
			r.Time = timestamppb.New(at)
			records = append(records, r)
		}
	})
	return records, err
}

func record(event *forayv1.AccessEvent, received map[string]*forayv1.Inbound) *forayv1.AuditRecord {
	switch e := event.GetEvent().(type) {
	case *forayv1.AccessEvent_Started:
		with := "a token"
		if e.Started.TokenSeal == "" {
			with = "the identity provider"
		}
		detail := fmt.Sprintf("session %.8s, with %s, from %s", e.Started.Id, with, e.Started.Client)
		return &forayv1.AuditRecord{Action: "signed_in", User: e.Started.Name, Detail: detail}
	case *forayv1.AccessEvent_Ended_:
		r := &forayv1.AuditRecord{Action: "signed_out", User: event.User, Owner: e.Ended.Name, Detail: "all sessions"}
		if id := e.Ended.SessionId; id != "" {
			r.Detail = fmt.Sprintf("session %.8s", id)
		}
		return r
	case *forayv1.AccessEvent_Identified_:
		id := e.Identified.Identity
		detail := fmt.Sprintf("%s, subject %s, groups [%.500s]", id.Address, id.Subject, strings.Join(id.Groups, ", "))
		return &forayv1.AuditRecord{Action: "identified", User: e.Identified.Name, Detail: detail}
	case *forayv1.AccessEvent_RoleChanged_:
		return roleRecord(event.User, e.RoleChanged)
	case *forayv1.AccessEvent_Received:
		return inboundRecord("received", e.Received)
	case *forayv1.AccessEvent_Handled_:
		r := inboundRecord("done", received[e.Handled.Key])
		if e.Handled.Error != "" {
			r.Action = "refused"
			r.Detail = e.Handled.Error
		} else {
			r.RunId = e.Handled.RunId
		}
		return r
	}
	return nil
}

func roleRecord(user string, e *forayv1.AccessEvent_RoleChanged) *forayv1.AuditRecord {
	r := &forayv1.AuditRecord{Action: "role_set", User: user, Owner: e.Name, Status: e.Role}
	if e.Role == "" {
		r.Action = "removed"
	}
	if len(e.Paused) > 0 {
		r.Detail = "paused " + strings.Join(e.Paused, ", ")
	}
	return r
}

func inboundRecord(action string, in *forayv1.Inbound) *forayv1.AuditRecord {
	return &forayv1.AuditRecord{
		Action: action, User: in.GetUser(), Via: in.GetVia(), Detail: in.GetDetail(),
		RunId: in.GetRunId(), WaitId: in.GetWaitId(),
	}
}

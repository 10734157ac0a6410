// Package hook receives signed webhooks, in the form of Standard Webhooks, that
// start a saved study or answer a wait.
package hook

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Route is where webhooks arrive. The signature does not cover the URL, so the
// URL says nothing of the action.
const Route = "POST /v1/webhooks"

const (
	maxBodyBytes = 64 << 10
	minKeyBytes  = 24
	readTimeout  = 15 * time.Second
)

// Secret verifies signatures.
type Secret struct {
	webhook *webhooks.Webhook
	key     []byte
	// studies, if not nil, are the only saved studies that it may start, and whose waits it may answer.
	studies []string
}

var studyNames = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,39}(,[A-Za-z0-9][\w-]{0,39})*$`)

// ParseSecret reads base64, after an optional "whsec_". Before that may stand
// the studies that it is limited to, as in "weekly,daily:". Its errors never hold the secret.
func ParseSecret(text string) (Secret, error) {
	var studies []string
	if names, secret, limited := strings.Cut(text, ":"); limited {
		if !studyNames.MatchString(names) || strings.HasPrefix(names, "whsec_") || secret == "" {
			return Secret{}, errors.New("a limited secret is written STUDY,STUDY:SECRET, without spaces")
		}
		studies = strings.Split(names, ",")
		text = secret
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(text, "whsec_"), "="))
	if err != nil || len(key) < minKeyBytes {
		return Secret{}, fmt.Errorf("a secret is whsec_ and at least %d random bytes in base64 "+
			`(make one with: echo "whsec_$(openssl rand -base64 32)")`, minKeyBytes)
	}
	webhook, err := webhooks.NewWebhookRaw(key)
	return Secret{webhook, key, studies}, err
}

// Contradicts reports whether two secrets have one key and different limits.
func (s Secret) Contradicts(other Secret) bool {
	return bytes.Equal(s.key, other.key) && !slices.Equal(s.studies, other.studies)
}

// Handler serves Route. A webhook signed with any of the secrets is accepted;
// with no secret, none is.
type Handler struct {
	// API is the service of this process.
	API     service.Client
	Secrets []Secret
	Logger  *slog.Logger
}

// reply is the body of every response.
type reply struct {
	RunID    string `json:"run_id,omitempty"`
	WaitID   string `json:"wait_id,omitempty"`
	Repeated bool   `json:"repeated,omitempty"`
	Error    string `json:"error,omitempty"`
}

func refused(status int, format string, args ...any) (int, reply) {
	return status, reply{Error: fmt.Sprintf(format, args...)}
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := h.receive(w, r)
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

var deliveryID = regexp.MustCompile(`^[!-~]{1,200}$`)

func (h Handler) receive(w http.ResponseWriter, r *http.Request) (int, reply) {
	if len(h.Secrets) == 0 {
		return refused(http.StatusNotFound, "webhooks are off (start foray serve with --webhook-secret)")
	}
	// Anyone may get this far, so the body is bounded in size and in time.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refused(http.StatusRequestEntityTooLarge, "the body is larger than %d KiB", maxBodyBytes>>10)
	}
	if err != nil {
		return refused(http.StatusBadRequest, "the body did not arrive whole within %s", readTimeout)
	}
	_ = control.SetReadDeadline(time.Time{})
	signer, why := h.verify(body, r.Header)
	if why != "" {
		h.Logger.Debug("refused a webhook", "why", why)
		return refused(http.StatusUnauthorized, "%s", why)
	}
	id := r.Header.Get(webhooks.HeaderWebhookID)
	if !deliveryID.MatchString(id) {
		return refused(http.StatusBadRequest, "webhook-id must be up to 200 ASCII characters, without spaces")
	}
	caller := service.Caller{Name: "webhook", Role: service.Webhook, Studies: signer.studies}
	status, res := h.act(service.As(r.Context(), caller), id, body)
	h.Logger.Info("webhook", "webhook_id", id, "status", status, "run_id", res.RunID, "error", res.Error)
	return status, res
}

// verify returns the secret that signed a webhook, or why it is not genuine and fresh.
func (h Handler) verify(body []byte, headers http.Header) (signer Secret, why string) {
	for _, secret := range h.Secrets {
		switch err := secret.webhook.Verify(body, headers); {
		case err == nil:
			return secret, ""
		case errors.Is(err, webhooks.ErrMessageTooOld) || errors.Is(err, webhooks.ErrMessageTooNew):
			return signer, "webhook-timestamp is more than five minutes from the server's time " +
				"(sign each try anew, in seconds)"
		case !errors.Is(err, webhooks.ErrNoMatchingSignature):
			return signer, "webhook-id, webhook-timestamp or webhook-signature is missing or malformed"
		}
	}
	return signer, "the signature is wrong (sign ID.TIMESTAMP.BODY with the secret's decoded bytes)"
}

var verdicts = map[string]forayv1.Verdict{
	"wait.approve": forayv1.Verdict_VERDICT_APPROVED,
	"wait.reject":  forayv1.Verdict_VERDICT_REJECTED,
	"wait.answer":  forayv1.Verdict_VERDICT_ANSWERED,
}

func (h Handler) act(ctx context.Context, id string, body []byte) (int, reply) {
	var event struct {
		Type string
		Data json.RawMessage
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return refused(http.StatusBadRequest,
			`the body is not JSON of the form {"type": "study.start", "data": {"name": "weekly"}}`)
	}
	if event.Type == "study.start" {
		var data struct{ Name string }
		err := decode(event.Data, &data)
		if err != nil || data.Name == "" {
			return refused(http.StatusBadRequest, `the data of study.start is {"name": "the saved study"}, and nothing else`)
		}
		start := &forayv1.ReceiveWebhookRequest_StartStudy{StartStudy: data.Name}
		return h.call(ctx, &forayv1.ReceiveWebhookRequest{WebhookId: id, Action: start}, http.StatusAccepted)
	}
	verdict, known := verdicts[event.Type]
	if !known {
		return refused(http.StatusBadRequest,
			"the type %.80q is not study.start, wait.approve, wait.reject or wait.answer", event.Type)
	}
	var data struct {
		RunID  string `json:"run_id"`
		WaitID string `json:"wait_id"`
		Text   string
	}
	err := decode(event.Data, &data)
	if err != nil || data.RunID == "" {
		return refused(http.StatusBadRequest,
			`the data of %s has "run_id", and besides that only "wait_id" and "text", all strings`, event.Type)
	}
	answer := &forayv1.ReceiveWebhookRequest_Answer{
		Answer: &forayv1.AnswerWaitRequest{RunId: data.RunID, WaitId: data.WaitID, Verdict: verdict, Text: data.Text},
	}
	return h.call(ctx, &forayv1.ReceiveWebhookRequest{WebhookId: id, Action: answer}, http.StatusOK)
}

// decode refuses unknown fields: a misspelt wait_id must not pass for none.
func decode(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(into)
}

// call passes a genuine webhook to the service, and gives the outcome its status.
func (h Handler) call(ctx context.Context, req *forayv1.ReceiveWebhookRequest, success int) (int, reply) {
	res, err := h.API.ReceiveWebhook(ctx, req)
	if err == nil {
		if res.Repeated {
			success = http.StatusOK
		}
		return success, reply{RunID: res.RunId, WaitID: res.WaitId, Repeated: res.Repeated}
	}
	switch connect.CodeOf(err) {
	case connect.CodeNotFound:
		return refused(http.StatusNotFound, "%s", err)
	case connect.CodePermissionDenied:
		return refused(http.StatusForbidden, "%s", err)
	case connect.CodeAborted:
		return refused(http.StatusConflict, "%s", err)
	case connect.CodeInvalidArgument:
		return refused(http.StatusUnprocessableEntity, "%s", err)
	case connect.CodeUnavailable, connect.CodeCanceled:
		const advice = "the server cannot reach its store (send it again with the same webhook-id)"
		return refused(http.StatusServiceUnavailable, advice)
	}
	return refused(http.StatusInternalServerError, "%s", err)
}

package slack

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/internal/config/team"
)

func TestOnlyTheWorkspaceOrItsOrganisationIsHeard(t *testing.T) {
	bodies := []string{
		"command=/foray&text=help&team_id=T0TEAM&enterprise_id=E0ORG",
		"payload=" + url.QueryEscape(`{"team": {"id": "T0TEAM"}, "enterprise": {"id": "E0ORG"}}`),
		"payload=" + url.QueryEscape(`{"team": null, "enterprise": {"id": "E0ORG"}, "user": {"team_id": "T0TEAM"}}`),
	}
	for ours, want := range map[string]int{"T0TEAM": 200, "E0ORG": 200, "T0OTHER": 403, "E0OTHER": 403} {
		h := Handler{
			Team: team.Config{Slack: &team.Slack{Workspace: ours}}, SigningSecret: "key", Logger: slog.New(slog.DiscardHandler),
		}
		for _, body := range bodies {
			stamp := fmt.Sprint(time.Now().Unix())
			mac := hmac.New(sha256.New, []byte("key"))
			mac.Write([]byte("v0:" + stamp + ":" + body))
			req := httptest.NewRequest(http.MethodPost, "/v1/slack", strings.NewReader(body))
			req.Header.Set("X-Slack-Request-Timestamp", stamp)
			req.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
			res := httptest.NewRecorder()
			h.ServeHTTP(res, req)
			if res.Code != want {
				t.Errorf("with the workspace %s, %s gives %d", ours, body, res.Code)
			}
		}
	}
}

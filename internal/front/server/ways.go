package server

import (
	"net/url"
	"os"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/front/mailbox"
	"github.com/foray/foray/internal/front/oidc"
	"github.com/foray/foray/internal/front/slack"
)

// prepareWays reads the secrets of the ways in that the settings file sets up. Its destinations must be resolved.
func (s *Server) prepareWays() (err error) {
	team := s.file.Team
	if team.SignIn != nil {
		s.provider, err = oidc.New(*team.SignIn, s.file.PublicURL, os.Getenv, s.log)
	}
	if team.Slack != nil && err == nil {
		s.slack, err = s.newSlack()
	}
	if team.Mailbox != nil && err == nil {
		s.mailbox, err = s.newMailbox()
	}
	return err
}

func (s *Server) newSlack() (h *slack.Handler, err error) {
	h = &slack.Handler{Team: s.file.Team, PublicURL: s.file.PublicURL, Logger: s.log}
	for _, d := range s.file.Destinations {
		if u, err := url.Parse(d.URL); err == nil && d.Type == destination.Slack {
			h.Origins = append(h.Origins, u.Scheme+"://"+u.Host)
		}
	}
	h.SigningSecret, err = h.Team.Slack.SigningSecret.Read("slack's signing-secret-env", os.Getenv)
	return h, err
}

func (s *Server) newMailbox() (r *mailbox.Reader, err error) {
	r = &mailbox.Reader{Team: s.file.Team, Logger: s.log}
	for _, d := range s.file.Destinations {
		if d.Answers && d.Type == destination.Email {
			r.Notified = append(r.Notified, d)
		}
	}
	r.Password, err = r.Team.Mailbox.Password.Read("the mailbox's password-env", os.Getenv)
	if err != nil {
		return nil, err
	}
	r.Key, err = r.Team.Mailbox.ReadKey(os.Getenv)
	return r, err
}

package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/front/hook"
	"github.com/foray/foray/internal/front/rpc"
)

func newGate(s *settings.Settings, tokens []rpc.Token, log *slog.Logger) (*rpc.Gate, error) {
	cfg := rpc.GateConfig{
		Tokens: tokens, SignIn: s.File.Team.SignIn != nil, PerSecond: s.Serve.APIRate,
		SelfReview: s.Serve.SelfReview, Logger: log,
	}
	switch {
	case len(tokens) == 0 && !cfg.SignIn && !rpc.Loopback(s.Serve.Listen):
		return nil, fmt.Errorf("--listen %s can be reached from other machines, so it needs --token "+
			"(or set up sign-in, or listen on 127.0.0.1)", s.Serve.Listen)
	case s.Serve.APIRate <= 0:
		return nil, errors.New("--api-rate must be above zero")
	}
	for _, text := range s.Serve.TrustedProxies {
		prefix, err := netip.ParsePrefix(text)
		if addr, bad := netip.ParseAddr(text); bad == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxy %.80q is not an IP address, or a range such as 10.0.0.0/8", text)
		}
		cfg.Proxies = append(cfg.Proxies, prefix)
	}
	if s.Serve.TokensFile != "" && os.Getenv("FORAY_TOKEN") != "" && !s.Typed("token") {
		log.Warn("FORAY_TOKEN is taken as a token beside those of --tokens-file, and a bare secret as an admin's; " +
			"unset it if it is meant for a client")
	}
	return rpc.NewGate(cfg)
}

func readHookSecrets(s settings.Serve) (secrets []hook.Secret, err error) {
	fromFile, err := readLines(s.HookSecretsFile)
	if err != nil {
		// The path stays out, in case the secret itself was given as one.
		return nil, fmt.Errorf("read --webhook-secrets-file: %s", strings.ReplaceAll(err.Error(), " "+s.HookSecretsFile, ""))
	}
	lines := slices.Concat(s.HookSecrets, fromFile)
	for _, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			secret, err := hook.ParseSecret(word)
			if err != nil {
				return nil, fmt.Errorf("webhook secret %d: %w", len(secrets)+1, err)
			}
			if slices.ContainsFunc(secrets, secret.Contradicts) {
				return nil, fmt.Errorf("webhook secret %d is given twice, for different studies (list them all on one line)",
					len(secrets)+1)
			}
			secrets = append(secrets, secret)
		}
	}
	if len(lines) > 0 && len(secrets) == 0 {
		return nil, errors.New("--webhook-secret or --webhook-secrets-file was given, but holds no secret")
	}
	return secrets, nil
}

// readLines returns no line if there is no path, and otherwise at least one.
func readLines(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := userfile.Text(data)
	if err != nil {
		return nil, err
	}
	return strings.Split(text, "\n"), nil
}

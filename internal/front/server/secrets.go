package server

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/front/hook"
)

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

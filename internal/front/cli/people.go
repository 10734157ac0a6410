package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func peopleCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "people", Short: "List who has a role, end their sessions, or remove them", Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	inv.reading(cmd, 0, func(ctx context.Context, d door, _ []string) error {
		res, err := d.ListPeople(ctx, &forayv1.ListPeopleRequest{})
		switch {
		case err != nil:
			return err
		case asJSON:
			return inv.printJSON(peopleJSON(res.People))
		case len(res.People) == 0:
			inv.say("Nobody has a role yet (start foray serve with tokens, or with sign-in).")
		default:
			inv.table(peopleRows(res.People))
		}
		return nil
	})
	cmd.AddCommand(inPeoplePool(inv, signOutCommand(inv)), inPeoplePool(inv, removePersonCommand(inv)))
	return inPeoplePool(inv, cmd)
}

func inPeoplePool(inv *invocation, cmd *cobra.Command) *cobra.Command {
	inPool(inv, cmd, "`name` of the pool that they use")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return cmd
}

func peopleRows(people []*forayv1.Person) [][]string {
	rows := [][]string{{"NAME", "ROLE", "TOKEN", "SESSIONS", "COMPANY SIGN-IN"}}
	for _, p := range people {
		token := "no"
		if p.HasToken {
			token = "yes"
		}
		identified := "-"
		if p.IdentifiedAt != nil {
			identified = p.IdentifiedAt.AsTime().Local().Format(time.DateTime)
		}
		rows = append(rows, []string{p.Name, cmp.Or(p.Role, "removed"), token, display.Number(len(p.Sessions)), identified})
	}
	return rows
}

func peopleJSON(people []*forayv1.Person) map[string]any {
	list := []map[string]any{}
	for _, p := range people {
		sessions := []map[string]any{}
		for _, s := range p.Sessions {
			sessions = append(sessions, map[string]any{
				"id": s.Id, "client": s.Client, "browser": s.Browser,
				"started_at": s.StartedAt.AsTime(), "expires_at": s.ExpiresAt.AsTime(),
			})
		}
		list = append(list, map[string]any{"name": p.Name, "role": p.Role, "has_token": p.HasToken, "sessions": sessions})
	}
	return map[string]any{"format": forayv1.Format, "people": list}
}

func signOutCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sign-out [NAME]", Short: "End all of a person's sessions, or your own", Args: takes(0, 1),
	}
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		res, err := d.EndSessions(ctx, &forayv1.EndSessionsRequest{Name: strings.Join(args, "")})
		if err == nil {
			inv.sayf("Ended %s.", display.Count(res.Ended, "session"))
		}
		return err
	})
}

func removePersonCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "End a person's sessions, pause their saved studies, and take their role",
		Long: "End a person's sessions, pause their saved studies, and take their role, also in Slack and by e-mail.\n" +
			"If the identity provider still knows them, signing in gives the role back.",
		Args: takes(1, 1),
	}
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		res, err := d.RemovePerson(ctx, &forayv1.RemovePersonRequest{Name: args[0]})
		if err != nil {
			return err
		}
		inv.sayf("Removed %s.", args[0])
		if len(res.Paused) > 0 {
			inv.sayf("Paused: %s. To take one over: foray study resume NAME", strings.Join(res.Paused, ", "))
		}
		return nil
	})
}

package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/streambuild/stb/core"
)

func chooseDestruction(c *call) (reply, error) {
	graph, err := c.session().Graph(c.Context())
	if err != nil {
		return reply{}, err
	}
	page := overview{Graph: graph, Pipelines: pipelinesOf(graph)}
	page.Status, err = c.status()
	if page.Problem = c.failureOf(err); err == nil {
		page.Pipelines = slices.Compact(slices.Sorted(slices.Values(slices.Concat(page.Pipelines, page.Status.OrphanPipelines))))
	}
	return reply{page: "destroy", title: "Destroy", data: page}, nil
}

type freezeForm struct {
	Operation core.Operation `json:"operation"`
	Select    []string       `json:"select"`
}

func (f *freezeForm) read(values url.Values) {
	f.Operation, f.Select = core.Operation(values.Get("operation")), values["select"]
}

func frozenPath(id string) string { return "/frozen-plans/" + url.PathEscape(id) }

func freeze(c *call) (reply, error) {
	var form freezeForm
	if err := c.decode(&form); err != nil {
		return reply{}, err
	}
	plan, err := c.session().Freeze(c.Context(), core.DestroyRequest(form))
	if err != nil {
		return reply{}, err
	}
	return reply{status: http.StatusCreated, data: plan, redirect: frozenPath(plan.ID)}, nil
}

func showFrozen(c *call) (reply, error) {
	plan, err := c.session().Frozen(c.Context(), c.PathValue("id"))
	return reply{page: "frozen", title: "Review the frozen plan", data: plan}, err
}

type reviewForm struct {
	Fingerprint string `json:"fingerprint"`
}

func (f *reviewForm) read(values url.Values) { f.Fingerprint = values.Get("fingerprint") }

// review is the first gate.
func review(c *call) (reply, error) {
	var form reviewForm
	if err := c.decode(&form); err != nil {
		return reply{}, err
	}
	id := c.PathValue("id")
	return reply{redirect: frozenPath(id) + "/confirm"}, c.session().Review(c.Context(), id, form.Fingerprint)
}

func showChallenges(c *call) (reply, error) {
	plan, err := c.session().Frozen(c.Context(), c.PathValue("id"))
	if err == nil && !plan.Reviewed {
		return reply{redirect: frozenPath(plan.ID)}, nil
	}
	return reply{page: "confirm", title: "Confirm", data: plan}, err
}

type confirmForm struct {
	Challenges []string `json:"challenges"`
}

func (f *confirmForm) read(values url.Values) { f.Challenges = values["challenge"] }

// confirm is the second gate.
func confirm(c *call) (reply, error) {
	var form confirmForm
	if err := c.decode(&form); err != nil {
		return reply{}, err
	}
	id := c.PathValue("id")
	return c.launch(func(ctx context.Context, session *core.Session, j *job) error {
		run, err := session.Destroy(ctx, id, form.Challenges, j.observeDrop)
		if run != nil {
			j.begin()
		}
		return err
	})
}

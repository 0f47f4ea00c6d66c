package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/streambuild/stb/core"
)

// buildForm asks for a plan or an apply.
type buildForm struct {
	Select           []string `json:"select"`
	StartTime        string   `json:"start_time"`
	AllowHistoryLoss bool     `json:"allow_history_loss"`
	TakeOver         []string `json:"take_over"`
	Fingerprint      string   `json:"fingerprint"`
}

// listed returns the words of all values of a field, which a person types into one box.
func listed(values url.Values, name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(values[name], " "), ",", " "))
}

func (f *buildForm) read(values url.Values) {
	f.Select, f.TakeOver = listed(values, "select"), listed(values, "take_over")
	f.StartTime, f.Fingerprint, f.AllowHistoryLoss = values.Get("start_time"), values.Get("fingerprint"), values.Get("allow_history_loss") == "true"
}

// request always asks for the statements, which the page and the run's record show.
func (f *buildForm) request() (request core.Request, err error) {
	request = core.Request{Select: f.Select, AllowHistoryLoss: f.AllowHistoryLoss, TakeOver: f.TakeOver, Fingerprint: f.Fingerprint, ShowSQL: true}
	if f.StartTime != "" {
		if request.StartTime, err = core.ParseStartTime(f.StartTime); err != nil {
			return request, refusal{http.StatusBadRequest, err.Error()}
		}
	}
	return request, nil
}

// planPage keeps its form beside a refusal, so that the request can be mended.
type planPage struct {
	Form    buildForm
	Plan    *core.Plan
	Problem *failure
}

// MarshalJSON gives programs the plan alone, as `stb plan --json` does.
func (p planPage) MarshalJSON() ([]byte, error) { return json.Marshal(p.Plan) }

func showPlan(c *call) (reply, error) {
	var page planPage
	page.Form.read(c.URL.Query())
	request, err := page.Form.request()
	if err == nil {
		page.Plan, err = c.session().Plan(c.Context(), request)
	}
	if err != nil && c.isAPI() {
		return reply{}, err
	}
	if page.Problem = c.failureOf(err); err == nil {
		page.Plan.Warnings = page.Plan.Warnings.Redacted(c.Redact)
	}
	return reply{page: "plan", title: "Plan", data: page}, nil
}

func apply(c *call) (reply, error) {
	var form buildForm
	if err := c.decode(&form); err != nil {
		return reply{}, err
	}
	request, err := form.request()
	if err != nil {
		return reply{}, err
	}
	return c.launch(func(ctx context.Context, session *core.Session, j *job) error {
		_, err := session.Apply(ctx, request, j.approve, j.observeApply)
		return err
	})
}

type auditForm struct {
	Select []string `json:"select"`
}

func (f *auditForm) read(values url.Values) { f.Select = listed(values, "select") }

func audit(c *call) (reply, error) {
	var form auditForm
	if err := c.decode(&form); err != nil {
		return reply{}, err
	}
	report, err := c.session().Audit(c.Context(), form.Select)
	if err != nil {
		return reply{}, err
	}
	return reply{data: report, redirect: "/runs/" + report.ID}, nil
}

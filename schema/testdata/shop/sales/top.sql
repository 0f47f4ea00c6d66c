SELECT *
FROM ${model.revenue}

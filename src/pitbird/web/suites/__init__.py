"""Tests, jobs, runs, and the requirements that rest on them."""

from fastapi import APIRouter

from pitbird.web.suites import jobs, requirements, runs, tests

router = APIRouter()
for _part in (tests, jobs, runs, requirements):
    router.include_router(_part.router)

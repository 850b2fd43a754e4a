"""Lesson 14: an agent that changes things has two memories, the messages and the world."""

from course import lesson_model

from mini_agent import MiniAgent

tasks = {1: "pay the rent", 2: "call the plumber"}


def list_tasks() -> dict[int, str]:
    """List the tasks, with their ids."""
    return tasks  # A tool that changes something by id needs this partner, or the model guesses.


def add_task(title: str) -> str:
    """Add a task."""
    number = max(tasks, default=0) + 1
    tasks[number] = title
    return f"Added task {number}."  # Say what happened, and give the id for later turns.


def delete_task(task_id: int) -> str:
    """Delete a task."""
    if task_id not in tasks:
        raise ValueError(f"there is no task {task_id}. The tasks are: {tasks}")
    return f"Deleted: {tasks.pop(task_id)}"


agent = MiniAgent(model=lesson_model(), tools=[list_tasks, add_task, delete_task])
for prompt in ["Add buy stamps.", "Delete task 2.", "Which tasks are left?"]:
    print(f"\n> {prompt}")
    print(agent.run(prompt, reset=False))
    print("Really:", tasks)  # A model can say "Deleted" and call nothing. Believe the state.

# The two memories can part. Drop the last turns from agent.messages, and the task stays deleted.

# Exercise 14, in exercises.py: add a tool that renames a task.

"""A first request with known answers. It finds a wrong key, a dead server or a weak model before a review is sent."""

from scd_hf.llm.chat import Chat, Patience, json_object
from scd_hf.llm.choices import Place
from scd_hf.llm.excerpts import Excerpt
from scd_hf.llm.placing import PlacingQuestion
from scd_hf.problems.codebook import Category, Codebook

CODEBOOK = Codebook(
    (
        Category("Bicycles", "the rented bicycles and their state"),
        Category("Brakes do not work", "they are weak, worn or stuck", label="NEG", topic="Bicycles"),
        Category("Tyres go flat", "punctures and too little air", label="NEG", topic="Bicycles"),
        Category("Payment", "prices, fees and deposits"),
        Category("Deposit is not returned", "it comes late or never", label="NEG", topic="Payment"),
        Category("Staff", "the people at the counter"),
        Category("Staff are rude", "they are curt or insulting", label="NEG", topic="Staff"),
        Category("Staff are helpful", "they advise and take trouble", label="POS", topic="Staff"),
    )
)
STATEMENTS = {
    "The man at the desk called me an idiot": Place("NEG", "Staff", "Staff are rude"),
    "I had a puncture after one mile": Place("NEG", "Bicycles", "Tyres go flat"),
    "Two months on, they still hold my deposit": Place("NEG", "Payment", "Deposit is not returned"),
    "The owner kindly drew us a map of the best routes": Place("POS", "Staff", "Staff are helpful"),
    "I pulled both levers and could not stop": Place("NEG", "Bicycles", "Brakes do not work"),
    "The front tyre had no air in it": Place("NEG", "Bicycles", "Tyres go flat"),
    "The assistant rolled her eyes and snapped at us": Place("NEG", "Staff", "Staff are rude"),
    "The back brake was worn down to the metal": Place("NEG", "Bicycles", "Brakes do not work"),
}
MIN_RIGHT = 7
# Time enough for a local server to load its model.
PATIENCE = Patience(retries=3, seconds=240)


def try_model(chat: Chat, occasion: str) -> None:
    """The `occasion` stands for the input, so that a repeated run asks nothing and next month's tries the key anew."""
    question = PlacingQuestion(CODEBOOK)
    batch = [Excerpt(at, at, place.label, 0, len(text), text) for at, (text, place) in enumerate(STATEMENTS.items())]
    prompt = question.prompt(batch)
    reply = chat.ask(prompt, PATIENCE, occasion)
    answers = question.answers(json_object(reply.text), batch)
    right = sum(answers.get(at) == [place] for at, place in enumerate(STATEMENTS.values()))
    if right < MIN_RIGHT:
        chat.reject(prompt, occasion)
        raise chat.give_up(f"it placed {right} of {len(batch)} easy statements correctly", reply)
